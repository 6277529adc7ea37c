"""Trains the default colorer: on the words that alignment marks, and on each admission's chapters."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.evidence.alignment import Marks, align, chances_by_icd
from msc_lib.coloring.evidence.calibration import fit_scale
from msc_lib.coloring.evidence.forward import ForwardPass
from msc_lib.coloring.evidence.naming import collect_names, follow_the_site
from msc_lib.coloring.evidence.network import EvidenceNetwork
from msc_lib.coloring.evidence.pretraining import learn_lexicon
from msc_lib.coloring.evidence.sample import Sample
from msc_lib.coloring.evidence.shape import CHAPTER_COUNT
from msc_lib.coloring.evidence.titles import Titles, load_titles
from msc_lib.coloring.evidence.token_draw import TokenDraw
from msc_lib.coloring.evidence.unbilled import Unbilled
from msc_lib.coloring.evidence.word_rows import RowAdagrad
from msc_lib.coloring.params import ColorerParams
from msc_lib.text.ragged import bounds_of, row_of, runs_within, spread

_FEWEST_STEPS = 25  # of an epoch
_TOKENS_A_STEP = 30_000  # at most, unless one admission has more
_WORD_RATE, _PHRASE_RATE, _DENIAL_RATE = 0.35, 0.01, 0.1
_WORD_LOSS, _BAG_LOSS = 0.3, 0.5
_SUREST_MARK = 0.97  # short of 1, or a stock phrase's evidence would grow until it colored its neighbors
_UNMARKED = 0.5  # the weight of an unmarked word against a billed chapter: alignment may have missed it
_WORD_CUTOFFS, _NOTE_CUTOFFS = (-1.25, -0.5), (-4.0, 1.0)
_ALLOWANCE, _WARY_WORD_RATE = 1.0, 0.1  # where unbilled diagnoses prevail
_TOPIC_SPREAD, _FAINTEST_TOPIC = 0.55, 0.005  # standard deviations: in logits, and of topics worth that much
_FAINT = -8.0  # an unmarked word with a lower logit tells calibration nothing


class EvidenceLearner:
    def __init__(self, bags: Bags, params: ColorerParams, device: torch.device, titles: Titles | None = None) -> None:
        self._titles = titles or load_titles()
        self._sample = sample = Sample(bags)
        self._lexicon = learn_lexicon(self._titles, sample)
        chances = chances_by_icd(sample, self._titles, self._lexicon)
        self._marks = align(sample, self._titles, chances)
        self._names = follow_the_site(collect_names(self._titles), bags, self._marks)
        self._named = self._names.chapters(bags.words, bags.word, bags.gap)
        unbilled = Unbilled.of(sample, self._marks, chances, self._named)
        # Where coders pass over most of what the notes name, the same evidence earns a lower logit.
        allowance = _ALLOWANCE * unbilled.prevalence
        self._word_cutoffs = (_WORD_CUTOFFS[0] - allowance, _WORD_CUTOFFS[1] - allowance)
        self._held_out: tuple[Sample, Marks] | None = None
        self.network = EvidenceNetwork(sample.subwords, self._lexicon, sample.bags_using).to(device)
        self._draw = TokenDraw(sample, self._marks, self.network.prior.cpu().numpy(), unbilled.excused)
        phrase = [*self.network.hidden.parameters(), *self.network.mixing.parameters()]
        word_rate = _WORD_RATE + (_WARY_WORD_RATE - _WORD_RATE) * unbilled.prevalence
        self.optimizers = (
            RowAdagrad(self.network.rows, word_rate),
            torch.optim.Adam(phrase, _PHRASE_RATE, fused=True),
            torch.optim.Adam([self.network.denial_cost], _DENIAL_RATE, fused=True),
        )

    def batches(self, weights: NDArray[np.float64], rng: np.random.Generator) -> list[NDArray[np.intp]]:
        copies = np.diff(np.floor(np.append(0, weights.cumsum()) + rng.random())).astype(np.intp)
        drawn = rng.permutation(np.repeat(np.arange(len(weights)), copies))
        bounds = bounds_of(np.diff(self._sample.bags.bounds)[drawn])
        return [drawn[run] for run in runs_within(bounds, min(_TOKENS_A_STEP, bounds[-1] // _FEWEST_STEPS))]

    def backward(self, batch: NDArray[np.intp], progress: float) -> torch.Tensor:
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * (1 - progress)
        bags, network = self._sample.bags, self.network
        positions, bounds = spread(bags.bounds[batch], bags.bounds[batch + 1])
        at, stands_for = self._draw(positions)
        drawn, bag, billed = positions[at], row_of(bounds)[at], bags.targets[batch].astype(np.float32)
        logits = network(bags.word, bags.gap, self._named, drawn)

        negated, marks = self._sample.negated[drawn], np.zeros((len(at), CHAPTER_COUNT), np.float32)
        marks[np.arange(len(at)), self._marks.chapter[drawn]] = _SUREST_MARK * self._marks.strength[drawn]
        # A denied finding is seldom billed. Learning from it would wash out the color of the word.
        weight = (stands_for * ~negated)[:, None] * (1 - (1 - _UNMARKED) * billed[bag] * (1 - marks))
        word_loss = binary_cross_entropy_with_logits(
            logits, network.tensor(marks), network.tensor(weight), reduction="sum"
        )
        pooled = network.document_stage(logits, network.tensor(negated), network.tensor(bag).long(), len(batch))
        bag_loss = binary_cross_entropy_with_logits(pooled, network.tensor(billed), reduction="sum")
        loss = _WORD_LOSS * word_loss + _BAG_LOSS * bag_loss
        loss.backward()
        return loss / billed.size

    def validation_loss(self, validation: Bags) -> float:
        return self._judge(validation)[1]

    def calibrate(self, validation: Bags) -> dict[str, Any]:
        return self._judge(validation)[0]

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        return self.network.to_tensors() | self._lexicon.to_tensors() | self._names.to_tensors()

    def _judge(self, bags: Bags) -> tuple[dict[str, Any], float]:
        """The best config and its loss: through the serving code, so that it fits the rounded weights as stored."""
        if self._held_out is None or self._held_out[0].bags is not bags:
            sample = Sample(bags)
            self._held_out = sample, align(sample, self._titles, chances_by_icd(sample, self._titles, self._lexicon))
        sample, marks = self._held_out
        forward, named = ForwardPass(self.to_tensors()), self._names.chapters(bags.words, bags.word, bags.gap)
        logits = forward(bags.words, bags.word, bags.gap, sample.negated, named, bags.note_bounds)
        judged = np.flatnonzero(((logits.token > _FAINT) | (marks.strength > 0)) & ~sample.negated)
        truth = marks.strength[judged] * (marks.chapter[judged] == logits.chapter[judged])
        word_scale, word_loss = fit_scale(logits.token[judged], logits.chapter[judged], truth, self._word_cutoffs)
        topic_weight = _TOPIC_SPREAD / max(float(logits.topic.std()), _FAINTEST_TOPIC)
        chapters, billed = np.tile(np.arange(CHAPTER_COUNT), len(bags)), bags.targets.ravel().astype(np.float32)
        # Annotation sees one note at a time, and an admission has a chapter if any of its notes does.
        strongest = np.maximum.reduceat(logits.with_topic(topic_weight), bags.first_note[:-1])
        note_scale, bag_loss = fit_scale(strongest.ravel(), chapters, billed, _NOTE_CUTOFFS)
        config = {"word_scale": asdict(word_scale), "note_scale": asdict(note_scale), "topic_weight": topic_weight}
        return config, (_WORD_LOSS * word_loss + _BAG_LOSS * bag_loss) / len(billed)
