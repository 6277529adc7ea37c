"""Trains the default colorer: on the weak labels, and on each admission's chapters."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.evidence.billed_chapters import BilledChapters
from msc_lib.coloring.evidence.calibration import fit_scale
from msc_lib.coloring.evidence.forward import ForwardPass
from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.evidence.network import EvidenceNetwork
from msc_lib.coloring.evidence.pretraining import chances_by_icd, learn_lexicon
from msc_lib.coloring.evidence.sampling import TokenSampler, Underbilling
from msc_lib.coloring.evidence.shape import CHAPTER_COUNT, NetworkInput, name_chapters
from msc_lib.coloring.evidence.site_wordings import SiteWordings
from msc_lib.coloring.evidence.table import Table
from msc_lib.coloring.evidence.word_rows import RowAdagrad
from msc_lib.coloring.settings import CURRENT, Settings
from msc_lib.coloring.titles import Titles, load_titles
from msc_lib.coloring.weak_labels.finder import TokenLabels, find_weak_labels
from msc_lib.text.ragged import bounds_of, row_of, runs_within, spread


@dataclass(frozen=True)
class Knowledge:
    """What is known before the network trains, and does not change while it does."""

    titles: Titles
    lexicon: Lexicon
    billed_chapters: BilledChapters
    roles: Table


@dataclass(frozen=True)
class Examples:
    bags: Bags
    tokens: NetworkInput
    labels: TokenLabels

    @classmethod
    def of(cls, bags: Bags, billed_chapters: BilledChapters, labels: TokenLabels) -> "Examples":
        name_chapter = name_chapters(billed_chapters.refile(bags.known), len(bags.word))
        return cls(bags, NetworkInput(bags.word, bags.boundary, bags.negated, name_chapter, bags.note_bounds), labels)


def prepare_learner(
    bags: Bags, device: torch.device, settings: Settings = CURRENT, titles: Titles | None = None
) -> "EvidenceLearner":
    """All that precedes the first epoch: reads ICD's titles, labels the bags, and learns the site's wordings."""
    titles = titles or load_titles()
    lexicon = learn_lexicon(titles, bags, settings.pretraining)
    chances = chances_by_icd(bags.words, titles, lexicon.icd_evidence, settings.weak_labels)
    spans = find_weak_labels(bags, titles, chances, settings.weak_labels)
    wordings, labels = SiteWordings(bags, spans, settings.site), spans.by_token(bags)
    known = Knowledge(titles, lexicon, wordings.billed_chapters(), wordings.roles())
    examples = Examples.of(bags, known.billed_chapters, labels)
    underbilling = Underbilling.of(bags, labels, chances, examples.tokens.name_chapter, settings.sampling)
    return EvidenceLearner(known, examples, underbilling, settings, device)


class EvidenceLearner:
    def __init__(
        self, known: Knowledge, examples: Examples, underbilling: Underbilling, settings: Settings, device: torch.device
    ) -> None:
        self._known, self._examples, self._settings = known, examples, settings
        self._underbilling = underbilling.degree
        self._validation: Examples | None = None
        self.network = EvidenceNetwork(examples.bags, known.lexicon, settings).to(device)
        prior, rates = self.network.prior.cpu().numpy(), settings.training
        self._sampler = TokenSampler(examples.bags, examples.labels, prior, underbilling.skipped, settings.sampling)
        phrase = [*self.network.hidden.parameters(), *self.network.mixing.parameters()]
        word_rate = rates.word_rate + (rates.underbilled_word_rate - rates.word_rate) * underbilling.degree
        self.optimizers = (
            RowAdagrad(self.network.rows, word_rate),
            torch.optim.Adam(phrase, rates.phrase_rate, fused=True),
            torch.optim.Adam([self.network.negation_cost], rates.negation_rate, fused=True),
        )

    def batches(self, weights: NDArray[np.float64], rng: np.random.Generator) -> list[NDArray[np.intp]]:
        copies = np.diff(np.floor(np.append(0, weights.cumsum()) + rng.random())).astype(np.intp)
        drawn = rng.permutation(np.repeat(np.arange(len(weights)), copies))
        bounds, settings = bounds_of(np.diff(self._examples.bags.bounds)[drawn]), self._settings.training
        tokens_per_step = min(settings.tokens_per_step, bounds[-1] // settings.fewest_steps)
        return [drawn[run] for run in runs_within(bounds, tokens_per_step)]

    def backward(self, batch: NDArray[np.intp], progress: float) -> torch.Tensor:
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * (1 - progress)
        bags, labels = self._examples.bags, self._examples.labels
        network, settings = self.network, self._settings.training
        positions, bounds = spread(bags.bounds[batch], bags.bounds[batch + 1])
        at, stands_for = self._sampler.draw(positions)
        drawn, bag, billed = positions[at], row_of(bounds)[at], bags.targets[batch].astype(np.float32)
        logits = network(self._examples.tokens, drawn)

        negated, targets = bags.negated[drawn], np.zeros((len(at), CHAPTER_COUNT), np.float32)
        targets[np.arange(len(at)), labels.chapter[drawn]] = settings.surest_label * labels.strength[drawn]
        # A negated finding is seldom billed. Learning from it would wash out the color of the word.
        weight = (stands_for * ~negated)[:, None] * (1 - (1 - settings.unlabeled_weight) * billed[bag] * (1 - targets))
        word_loss = binary_cross_entropy_with_logits(
            logits, network.tensor(targets), network.tensor(weight), reduction="sum"
        )
        pooled = network.note_stage(logits, network.tensor(negated), network.tensor(bag).long(), len(batch))
        bag_loss = binary_cross_entropy_with_logits(pooled, network.tensor(billed), reduction="sum")
        loss = settings.word_loss * word_loss + settings.bag_loss * bag_loss
        loss.backward()
        return loss / billed.size

    def validation_loss(self, validation: Bags) -> float:
        return self._fit_config(validation)[1]

    def calibrate(self, validation: Bags) -> dict[str, Any]:
        return self._fit_config(validation)[0]

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        known = self._known
        wordings = known.billed_chapters.to_tensors() | known.roles.to_tensors("roles")
        return self.network.to_tensors() | known.lexicon.to_tensors() | wordings

    def _labeled(self, bags: Bags) -> Examples:
        """Every epoch validates on the same bags, so they are labeled once."""
        if self._validation is None or self._validation.bags is not bags:
            known, settings = self._known, self._settings.weak_labels
            chances = chances_by_icd(bags.words, known.titles, known.lexicon.icd_evidence, settings)
            labels = find_weak_labels(bags, known.titles, chances, settings).by_token(bags)
            self._validation = Examples.of(bags, known.billed_chapters, labels)
        return self._validation

    def _fit_config(self, bags: Bags) -> tuple[dict[str, Any], float]:
        """The best config and its loss. It runs the serving code, so that it fits the rounded weights as stored."""
        examples, network, settings = self._labeled(bags), self._settings.network, self._settings.calibration
        logits, labels = ForwardPass(self.to_tensors(), network)(bags.words, examples.tokens), examples.labels

        at = np.flatnonzero(((logits.token > settings.faintest_word) | (labels.strength > 0)) & ~bags.negated)
        truth = labels.strength[at] * (labels.chapter[at] == logits.chapter[at])
        # Where coders leave out most of what the notes name, the same evidence earns a lower logit.
        drop = settings.underbilled_cutoff_drop * self._underbilling
        limits = settings.lowest_word_cutoff - drop, settings.highest_word_cutoff - drop
        word_scale, word_loss = fit_scale(logits.token[at], logits.chapter[at], truth, limits, settings)

        topic_weight = settings.topic_spread / max(float(logits.topic.std()), settings.faintest_topic)
        chapters, billed = np.tile(np.arange(CHAPTER_COUNT), len(bags)), bags.targets.ravel().astype(np.float32)
        # Annotation sees one note at a time, and an admission has a chapter if any of its notes does.
        strongest = np.maximum.reduceat(logits.with_topic(topic_weight, network), bags.first_note[:-1])
        limits = settings.lowest_note_cutoff, settings.highest_note_cutoff
        note_scale, bag_loss = fit_scale(strongest.ravel(), chapters, billed, limits, settings)

        config = {"word_scale": asdict(word_scale), "note_scale": asdict(note_scale), "topic_weight": topic_weight}
        loss = self._settings.training.word_loss * word_loss + self._settings.training.bag_loss * bag_loss
        return config | self._settings.to_config(), loss / len(billed)
