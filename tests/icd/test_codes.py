import csv
import gzip

import pytest
import simple_icd_10_cm

from msc_lib.icd.chapters import CHAPTER_RANGES, NO_CHAPTER
from msc_lib.icd.codes import UNMAPPED, chapter_of, own_chapter


@pytest.mark.parametrize(
    ("version", "code", "chapter"),
    [
        (9, "042", "001-139"),
        (9, "0420", "001-139"),
        (9, "01882", "001-139"),
        (9, "1882", "140-239"),
        (9, "428.0", "390-459"),
        (9, "4280   ", "390-459"),
        (9, "6009", "580-629"),
        (9, "9999", "800-999"),
        (10, "E119", "240-279"),
        (10, "I10", "390-459"),
        (10, "a41.9", "001-139"),  # crosses to 038.9 with 995.91
        (10, "I50", "390-459"),  # a category
        (10, "I4811", "390-459"),  # newer than the crosswalk
        (10, "G459", "390-459"),  # ICD-9 has it in another chapter than ICD-10
        (10, "S72009", "800-999"),  # most of its seventh characters cross to aftercare or to nonunion
        (10, "R7881", "780-799"),  # these three cross to two chapters
        (10, "R1110", "780-799"),
        (10, "R52", "780-799"),
        (10, "K9082", "520-579"),  # these are missing from the crosswalk
        (10, "I161", "390-459"),
        (10, "I5A", "390-459"),
        (10, "J4A9", "460-519"),
        (10, "U071", "001-139"),
    ],
)
def test_a_code_has_its_chapter(version, code, chapter):
    assert CHAPTER_RANGES[chapter_of(code, version)] == chapter


@pytest.mark.parametrize(("version", "code"), [(9, "v3000"), (9, "E8490"), (9, None), (9, " "), (10, "Z9981")])
def test_supplementary_and_missing_codes_have_no_chapter(version, code):
    assert chapter_of(code, version) == NO_CHAPTER


@pytest.mark.parametrize(
    ("version", "code"), [(9, "42"), (9, "I10"), (9, "000"), (10, "U999"), (10, "4280"), (11, "BA00")]
)
def test_other_codes_are_unmapped(version, code):
    assert chapter_of(code, version) == UNMAPPED


def test_every_code_of_the_public_demo_is_placed(corpora):
    with gzip.open(corpora / "mimic3-demo" / "DIAGNOSES_ICD.csv.gz", "rt") as file:
        chapters = {chapter_of(row["ICD9_CODE"], 9) for row in csv.DictReader(file)}
    assert UNMAPPED not in chapters
    assert len(chapters) > 14


def test_every_current_diagnosis_has_a_chapter_and_nearly_all_have_their_own():
    codes = [code for code in simple_icd_10_cm.get_all_codes(with_dots=False) if simple_icd_10_cm.is_category(code)]
    diagnoses = [code for code in codes if code[0] not in "VWXYZ"]
    assert {code for code in diagnoses if chapter_of(code, 10) < 0} == {"O09"}  # supervision: V23
    moved = [code for code in diagnoses if chapter_of(code, 10) != own_chapter(code)]
    assert "G45" in moved
    assert len(moved) < 0.05 * len(diagnoses)


def test_chapters_agree_with_those_of_codiesp(corpora):
    def rows(name):
        with (corpora / "codiesp-es" / "train" / "gold" / name).open() as file:
            return list(csv.DictReader(file))

    placed = {(row["note_id"], chapter_of(row["code"], 10)) for row in rows("codes.csv")}
    expected = {(row["note_id"], CHAPTER_RANGES.index(row["chapter"])) for row in rows("chapters.csv")}
    assert len({pair for pair in placed if pair[1] >= 0} ^ expected) < 0.01 * len(expected)
