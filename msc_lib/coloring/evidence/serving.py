"""Colors notes with a stored default model."""

import numpy as np

from msc_lib.coloring.evidence.billed_chapters import BilledChapters
from msc_lib.coloring.evidence.calibration import Scale
from msc_lib.coloring.evidence.forward import ForwardPass
from msc_lib.coloring.evidence.language import Language
from msc_lib.coloring.evidence.merging import Merger
from msc_lib.coloring.evidence.negated_words import find_negated
from msc_lib.coloring.evidence.phrases import color_phrases
from msc_lib.coloring.evidence.shape import CHAPTER_COUNT, NetworkInput, name_chapters
from msc_lib.coloring.evidence.table import Table
from msc_lib.coloring.mentions import Learned, Mentions
from msc_lib.coloring.settings import Settings
from msc_lib.coloring.subwords import Subwords
from msc_lib.models.files import Model
from msc_lib.parsed import ParsedNotes

_NO_ROLES = Table.of(np.zeros(0, np.uint64), np.zeros((0, 2)))  # models of format 1 store none


class EvidenceLayer:
    def __init__(self, model: Model) -> None:
        self._settings = Settings.from_config(model.config)
        self._forward = ForwardPass(model.tensors, self._settings.network)
        self._language = Language(self._forward.lexicon)
        self._billed_chapters = BilledChapters.from_tensors(model.tensors)
        self._roles = Table.from_tensors("roles", model.tensors) if "roles.keys" in model.tensors else _NO_ROLES
        self._word_scale, self._note_scale = Scale(**model.config["word_scale"]), Scale(**model.config["note_scale"])
        self._topic_weight = float(model.config["topic_weight"])

    def read(self, notes: ParsedNotes, known: Mentions) -> Learned:
        tokens, settings = notes.tokens, self._settings
        is_foreign = self._language.is_foreign(notes)
        known = self._billed_chapters.refile(known.take(~is_foreign[notes.note[known.first]]))
        negated, name_chapter = find_negated(notes, known), name_chapters(known, len(tokens.word))

        # The network gives each token its likeliest chapter and a logit. Those that pass the cutoff form phrases.
        given = NetworkInput(tokens.word, notes.boundary, negated, name_chapter, tokens.bounds)
        logits = self._forward(tokens.words, given)
        phrases = color_phrases(notes, logits, self._word_scale, settings.phrases)
        merger = Merger(notes, is_foreign, self._roles.look_up(Subwords.of_whole(tokens.words)), settings.site)

        note_logits, chapters = logits.with_topic(self._topic_weight, settings.network), np.arange(CHAPTER_COUNT)
        return Learned(
            merger.merge(known, phrases),
            self._note_scale.probability(note_logits, chapters),
            self._note_scale.passes(note_logits, chapters),
        )
