import re
from pathlib import Path

import pytest

from msc_lib.icd import coverage
from msc_lib.icd.catalog import catalog
from msc_lib.icd.coverage import coverage_of


@pytest.mark.parametrize(
    ("code", "version", "covered", "explained", "neither"),
    [
        ("I5023", 10, "I50", "R06 R60", "I10 R50"),
        ("4280", 9, "I50", "R06 R60", "I10 R50"),
        ("428", 9, "I50", "R06", "I10"),
        ("I110", 10, "I10 I11", "R06", "I50"),  # the kind of heart failure needs a code of its own
        ("5070", 9, "J18 J69", "R05 R50", "J44"),
        ("V103", 9, "C50 C80", "", "C34"),
        ("D62", 10, "D62 D64.9", "R53", "D64"),
        ("M940", 10, "M94", "R07", "R06"),
        ("D62", 10, "", "R42 R06.0", "R10"),
        ("I8511", 10, "I85 K92", "R42", "R50"),
        ("E860", 10, "E86", "R42", "R50"),
        ("Z8632", 10, "O24.4", "", "E11"),
        ("78079", 9, "R53 G93.3", "", "G93"),
        ("V5889", 9, "Z51", "", "S72 S72.0"),  # every later encounter for an injury crosses to it
        ("S72001A", 10, "S72 T14", "M25.5", "M25"),
        ("I50", 0, "", "", "I50"),
        ("?", 9, "", "", "?"),
    ],
)
def test_what_a_billed_code_accounts_for(code, version, covered, explained, neither):
    covers, explains = coverage_of(code, version)
    assert set(covered.split()) <= set(covers)
    assert set(explained.split()) <= set(explains)
    assert not set(neither.split()) & {*covers, *explains}


def test_the_rules_name_real_codes_and_account_only_for_categories_and_subcategories():
    rules = Path(coverage.__file__).with_suffix(".toml").read_text("utf-8")
    real = {each.code for each in catalog() if each.icd_version == 10}
    assert set(re.findall(r"\b[A-Z]\d\w(?:\.\w+)?", rules)) - real == set()
    targets = {target for table in coverage.rules().values() for each in table.values() for target in each}
    assert {len(target) for target in targets} == {3, 5}


def test_the_catalog_tells_a_condition_from_a_leftover():
    entries = {(each.code, each.icd_version): each[2:] for each in catalog()}
    assert entries["I50", 10] == ("Heart failure", "390-459", False)
    assert entries["428.0", 9] == ("Congestive heart failure, unspecified", "390-459", False)
    assert entries["B20", 10][0] == "Human immunodeficiency virus [HIV] disease"  # also the name of a block
    assert entries["Z79", 10][1] is None
    vague = {code for (code, version), (*_, is_vague) in entries.items() if is_vague and version == 10}
    assert vague >= {"G93.89", "M89.9", "R91.8", "D49.9", "T14.90", "C80.1"}
    assert not vague & {"I50.9", "J44.9", "N18.9", "I73.9", "F41.9", "K70.9", "F31.9", "J84.9", "J45.909"}
