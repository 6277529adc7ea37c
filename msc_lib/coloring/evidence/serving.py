"""Colors notes with a stored default model."""

import numpy as np

from msc_lib.coloring.evidence.abbreviations import color_abbreviations
from msc_lib.coloring.evidence.calibration import Scale
from msc_lib.coloring.evidence.forward import ForwardPass
from msc_lib.coloring.evidence.names import Names
from msc_lib.coloring.evidence.phrases import color_phrases
from msc_lib.coloring.evidence.shape import CHAPTER_COUNT, NetworkInput
from msc_lib.coloring.mentions import Learned, Mentions
from msc_lib.coloring.negation import find_negated
from msc_lib.coloring.settings import Settings
from msc_lib.models.files import Model
from msc_lib.parsed import ParsedNotes


class EvidenceLayer:
    def __init__(self, model: Model) -> None:
        self._settings = Settings.from_config(model.config)
        self._forward = ForwardPass(model.tensors, self._settings.network)
        self._names = Names.from_tensors(model.tensors)
        self._word_scale, self._note_scale = Scale(**model.config["word_scale"]), Scale(**model.config["note_scale"])
        self._topic_weight = float(model.config["topic_weight"])

    def read(self, notes: ParsedNotes) -> Learned:
        tokens, settings = notes.tokens, self._settings
        negated = find_negated(tokens.words, tokens.word, tokens.gap)
        name_chapter = self._names.chapters(tokens.words, tokens.word, tokens.gap)

        # The network gives each token its likeliest chapter and a logit. Those that pass the cutoff form phrases.
        logits = self._forward(
            tokens.words, NetworkInput(tokens.word, tokens.gap, negated, name_chapter, tokens.bounds)
        )
        color_abbreviations(tokens, logits, settings.phrases)
        chapter, score = color_phrases(tokens, logits, name_chapter, self._word_scale, settings.phrases)

        note_logits, chapters = logits.with_topic(self._topic_weight, settings.network), np.arange(CHAPTER_COUNT)
        return Learned(
            Mentions.from_tags(notes, chapter, score),
            self._note_scale.probability(note_logits, chapters),
            self._note_scale.passes(note_logits, chapters),
        )
