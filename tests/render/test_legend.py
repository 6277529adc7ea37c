from msc_lib.icd.chapters import CHAPTERS
from msc_lib.render.legend import TAGS


def test_each_chapter_has_a_tag_of_its_own():
    assert len(set(TAGS.values())) == len(CHAPTERS)
