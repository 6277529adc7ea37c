import numpy as np

from msc_lib.coloring.mentions import Mentions
from msc_lib.parsed import ParsedNotes
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import SENTENCE, tokenize

BATCH = TextBatch(["old heart failure. Angina, gout", "", "gout"])
NOTES = ParsedNotes(BATCH, tokenize(BATCH), None)


def tagged(chapters, opens=NOTES.boundary == SENTENCE):
    score = np.array([0.1, 0.6, 0.9, 0.7, 0.8, 0.5], np.float32)
    return Mentions.from_tags(NOTES, np.array(chapters, np.int8), score, opens)


def runs(mentions):
    return list(zip(mentions.first.tolist(), mentions.after.tolist(), strict=True))


def test_a_mention_crosses_no_sentence_chapter_or_note():
    mentions = tagged([-1, 6, 6, 6, 2, 2])
    assert runs(mentions) == [(1, 3), (3, 4), (4, 5), (5, 6)]
    assert mentions.chapter.tolist() == [6, 6, 2, 2]
    np.testing.assert_allclose(mentions.score, [0.9, 0.7, 0.8, 0.5])


def test_the_papers_mentions_cross_sentences():
    assert runs(tagged([-1, 6, 6, 6, 2, 2], np.zeros(6, np.bool_))) == [(1, 4), (4, 5), (5, 6)]


def test_no_tags_make_no_mentions():
    assert runs(tagged([-1] * 6)) == []


def test_two_layers_join_in_order_and_keep_their_terms():
    first, second = tagged([-1, 6, 6, -1, -1, -1]), tagged([3, -1, 6, -1, 2, -1])
    assert first.touch(second.first, second.after).tolist() == [False, True, False]
    both = first.joined(second.take(~first.touch(second.first, second.after)))
    assert [both.terms[each] for each in both.term] == ["old", "heart failure", "gout"]
