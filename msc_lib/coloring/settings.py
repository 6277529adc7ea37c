"""Every tuned number of the default colorer. A model stores the settings of its training, and is served with them.

The defaults of the fields are the values of the first release, whose models store no settings. So never change a
default: change `CURRENT` instead. A new field's default must likewise leave older models as they were.
The groups are named tuples because numba can take those.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_type_hints


class NetworkSettings(NamedTuple):
    """How words become logits."""

    trust_in_icd: float = 0.7  # scales the evidence learned from titles: a title is all evidence, and a note is not
    trust_in_whole_titles: float = 0.4  # more trust in a word that can be a whole title, and less in a qualifier
    shortest_misspelling: int = 7  # letters: a shorter word is too often one letter from another, as "cancel" is
    most_lowering: float = 0.5  # logits that its neighbors can take from a word that is a diagnosis by itself
    least_evidence: float = 1.5  # serving skips the tokens that have no word of this much evidence in their window
    pooling_sharpness: float = 2.0  # of a note's log-sum-exp: 1 would count mentions, infinity would take the best
    largest_topic_effect: float = 1.0  # logits that a note's topic can add to a chapter, or take from it
    topic_prior_words: int = 100  # neutral words added to every note, since a few words do not make a topic


class PhraseSettings(NamedTuple):
    """How logits become colored phrases. A word's title share is the most that it makes up of an ICD title."""

    partial_share: float = 0.72  # up to this it is only part of a diagnosis, such as "skin"
    partial_penalty: float = 3.0  # logits off a phrase that has only partial words


class WeakLabelSettings(NamedTuple):
    """How billed codes are matched to words."""

    whole_title_bonus: float = 5.0  # logits that make "fever", a whole title, likelier evidence than "renal"
    whole_code_weight: float = 0.6  # of the code as one concept, beside 1 for its title's words together
    unrelated_cosine: float = 0.35  # two spellings up to this cosine have nothing in common
    same_cosine: float = 0.8  # and from this one they count as the same
    rounds: int = 5  # of expectation-maximization
    first_vote: float = 0.3  # that each word of an admission starts with
    prior_admissions: float = 3.0  # what spelling and ICD's evidence are worth, in admissions
    chapter_prior: float = 0.5  # the weight of ICD's evidence for the code's chapter, beside 1 for spelling
    base_prior: float = 0.001  # of any word
    unexplained: float = 0.02  # the likelihood that no word of the admission stands for the concept
    half_strength_likelihood: float = 0.05  # a best word that is this likely gets a strength of one half
    weakest_candidate: float = 0.05  # strength
    context_words: int = 2  # on each side of a candidate, in which the code's other concepts count
    context_power: float = 1.2  # how hard a candidate is weakened when those concepts are missing
    growth_rounds: int = 2  # a label spreads by one word in each
    growth_strength: float = 0.3  # from which a label counts fully toward its neighbor; it passes on twice this at most
    growth_in_title: float = 0.7  # the share passed to a neighbor that a title also puts there
    prior_mentions: int = 3  # unlabeled mentions assumed of every word, so that one chance meeting spreads nothing
    weak_strength: float = 0.1  # becomes a label of 0
    sure_strength: float = 0.5  # becomes a label of 1


class PretrainingSettings(NamedTuple):
    """What is learned before the network trains: from ICD's titles, and the topic model."""

    titles_per_word: int = 3  # how many titles show each word in each chapter
    epochs: int = 4
    titles_per_step: int = 1024
    learning_rate: float = 0.7
    dropout: float = 0.3
    one_word_evidence: float = 8.0  # the evidence to which a word is raised if it is a title by itself
    one_word_steps: int = 8
    one_word_rate: float = 0.1
    spelling_evidence: float = 4.0  # misspellings are corrected to ICD's words that have more evidence than this
    topic_ridge: float = 1.0
    topic_tolerance: float = 0.01


class SiteSettings(NamedTuple):
    """How the site's wordings join the vocabulary's."""

    full_strength: float = 0.3  # a weak label of this strength counts in full
    moving_share: float = 0.5  # of the admissions that affirm a known wording must bill it elsewhere for it to move
    prior_admissions: float = 2.0  # that are assumed to bill it where the vocabulary has it
    prior_mentions: float = 3.0  # unbilled ones, assumed of every word
    context_weight: float = 0.3  # of a word's neighbors, per logit, beside 1 for the codes that rest on it alone
    least_billed: float = 0.5  # a word has a role if it is billed this often, beside 1 for a known problem
    least_naming: float = 0.6  # from here it is a problem, and below it is related
    unproven_margin: float = 2.5  # logits over the cutoff that a word with no role needs in English


class SamplingSettings(NamedTuple):
    """Which tokens a training step learns from."""

    most_tokens: int = 40_000  # about: this bounds a step's memory, whatever an admission holds
    candidate_evidence: float = 3.0  # a word is always drawn if ICD gives it more evidence than this
    candidate_share: float = 0.2  # or if more than this share of its mentions is labeled
    neighbor_chance: float = 0.25  # of drawing a token beside such a word
    other_chance: float = 0.05  # of drawing any other token
    sure_diagnosis: float = 0.99  # by ICD's chance, the words on which under-billing is measured
    likely_diagnosis: float = 0.8  # and those that are skipped when they are not billed
    full_billing: float = 0.55  # where this share of the sure diagnoses is labeled, nothing is skipped
    least_billing: float = 0.3  # and at this share, every unbilled one is
    prior_mentions: int = 3  # labeled mentions assumed, so that a tiny sample counts as fully billed


class TrainingSettings(NamedTuple):
    fewest_steps: int = 25  # of an epoch
    tokens_per_step: int = 30_000  # at most, unless one admission has more
    word_rate: float = 0.35  # the learning rate of the subwords' rows
    underbilled_word_rate: float = 0.1  # the same, where most named diagnoses go unbilled
    phrase_rate: float = 0.01
    negation_rate: float = 0.1
    first_negation_cost: float = 2.0  # logits
    subword_dropout: float = 0.5
    word_dropout: float = 0.15  # of every word
    rare_word_dropout: float = 0.5  # on top of that, for the rarest
    familiar_admissions: int = 5  # a word in this many admissions gets half of `rare_word_dropout`
    word_loss: float = 0.3  # the weight of the weak labels
    bag_loss: float = 0.5  # and of the admissions' chapters
    surest_label: float = 0.97  # short of 1, or a stock phrase's evidence would grow until it colored its neighbors
    unlabeled_weight: float = 0.5  # of an unlabeled word against a billed chapter: the weak labels may have missed it


class CalibrationSettings(NamedTuple):
    """How logits become probabilities and decisions. A cutoff is the logit from which a chapter is predicted."""

    slope_prior: float = 10.0  # the priors decide when validation has few admissions, or few of one chapter
    offset_prior: float = 1.0
    chapter_prior: float = 20.0
    lowest_slope: float = 0.3
    highest_slope: float = 3.0
    lowest_word_cutoff: float = -1.25
    highest_word_cutoff: float = -0.5
    underbilled_cutoff_drop: float = 1.0  # off both, where most named diagnoses go unbilled
    lowest_note_cutoff: float = -4.0
    highest_note_cutoff: float = 1.0
    topic_spread: float = 0.55  # the standard deviation, in logits, to which the topics' effect is scaled
    faintest_topic: float = 0.005  # topics that vary less than this are not scaled up any further
    faintest_word: float = -8.0  # an unlabeled word with a lower logit tells calibration nothing


class Settings(NamedTuple):
    network: NetworkSettings = NetworkSettings()
    phrases: PhraseSettings = PhraseSettings()
    weak_labels: WeakLabelSettings = WeakLabelSettings()
    pretraining: PretrainingSettings = PretrainingSettings()
    site: SiteSettings = SiteSettings()
    sampling: SamplingSettings = SamplingSettings()
    training: TrainingSettings = TrainingSettings()
    calibration: CalibrationSettings = CalibrationSettings()

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Settings":
        """The setting of a rule that has since been deleted is passed over."""
        stored = config.get("settings", {})
        return cls(
            **{
                name: group(**{key: value for key, value in stored.get(name, {}).items() if key in group._fields})
                for name, group in get_type_hints(cls).items()
            }
        )

    def to_config(self) -> dict[str, Any]:
        return {"settings": {name: group._asdict() for name, group in self._asdict().items()}}


CURRENT = Settings()  # what a new model is trained with
