"""Every tuned number of the billing stage. A model stores them, and is served with them."""

from typing import NamedTuple


class BillingSettings(NamedTuple):
    # Reading
    small_word_share: float = 0.002  # a word of up to three letters that is this common is skipped, as "de" is
    least_resemblance: float = 0.5  # the cosine of two stems' letter n-grams, from which they count as related
    cognate_resemblance: float = 0.7  # and from which a foreign word is read as the vocabulary's
    # Links
    shortest_copy: int = 8  # words of a sentence that counts only in the first admission that has it
    most_wordings: int = 1_000_000  # of a larger sample, only those of the most admissions are kept
    links_per_code: int = 200  # that enter expectation-maximization
    least_admissions: int = 3  # of a link that the code's names do not support
    least_precision: float = 0.12  # likewise
    least_lift: float = 1.3  # likewise: its precision over the code's share of all admissions
    base_prior: float = 0.0005  # the chance that any wording stands for any code
    name_prior: float = 0.5  # and that one does which spells out the code's name
    weak_prior: float = 0.01  # from this prior a link needs only `least_lift`
    strong_prior: float = 0.1  # and from this nothing
    vocabulary_prior: float = 0.7  # the chance that the site bills the vocabulary's own code
    category_prior: float = 0.2  # and another code of its category
    prior_admissions: float = 5.0  # what these priors are worth
    unexplained: float = 0.02  # the weight of "no wording in the notes stands for this code"
    competition: float = 0.5  # how much a wording loses where its words explain another code better
    inheritance: float = 0.3  # how much of its vote a wording takes from those that contain it
    least_denied_billing: float = 0.5  # denials billed less often, relative to present problems, teach no link
    rounds: int = 6
    least_share: float = 0.02  # a link that explains less of its wording's admissions is dropped
    least_explained: float = 0.1  # as is one that explains fewer admissions
    least_translation: float = 0.25  # the least share of a word that stands for a word of a title
    # The classifier
    folds: int = 8
    most_candidates: int = 50_000  # pairs of a note and a code to learn from
    hidden_units: int = 32
    weight_decay: float = 0.03
    learning_rate: float = 0.003
    steps: int = 3000
    # Serving
    segment_strength: float = 0.3  # the least of a link that gives a segment its code
    unnamed_chapter: float = 0.05  # the chance that a chapter is billed although none of its codes is a candidate
    # A chapter's logit is a weighted sum. The network has seen the sample's labels, so the sample cannot fit these.
    network_weight: float = 0.65  # for the evidence network's logit
    codes_weight: float = 0.5  # for the logit of any of the chapter's codes
    problem_weight: float = 1.6  # for the vocabulary's finding a present problem of the chapter
    chapter_bias: float = -0.2
    chapter_threshold: float = 0.38
