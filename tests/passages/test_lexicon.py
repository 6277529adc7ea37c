"""The cue files hold nothing that could never match."""

import re
import tomllib

from msc_lib.bundle import PACKAGE
from msc_lib.coloring.builtin.wordings import expand
from msc_lib.icd.tabular import diagnoses
from msc_lib.passages.lexicon import SUBJECTS


def listed(name, others):
    file = tomllib.loads((PACKAGE / "passages" / "cues" / name).read_text())
    assert set(file) <= {*SUBJECTS, others}
    return [line for groups in file.values() for line in groups.values()]


def test_a_cue_is_a_stem_or_words_as_the_tokenizer_cuts_them():
    patterns = [pattern for line in listed("words.toml", "neutral") for pattern in line.split(";")]
    cue = re.compile(r"\*[a-z]{4,}|[a-z]{4,}\*|[A-Za-z0-9]+( [A-Za-z0-9]+)*")
    assert [each for pattern in patterns for each in expand(pattern) if not cue.fullmatch(each)] == []


def test_a_range_of_codes_holds_a_code():
    codes = {code[:length] for code in diagnoses() for length in range(3, 8)}
    spans = [span.split("-") for line in listed("codes.toml", "vague") for span in line.split()]
    assert [span for span in spans if not any(span[0] <= code <= span[-1] for code in codes)] == []
