import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.text.batch import TextBatch
from msc_lib.text.sentences import boundaries, find_sentences
from msc_lib.text.tokens import CLAUSE, HYPHEN, PARENTHESIS, PAUSE, SENTENCE, SPACE, tokenize

# A ¦ stands right before the first word of each sentence but the first.
PERIODS = [
    "No fever. ¦Asthma.  ¦Gout! ¦Why? ¦Unknown",
    "No fever.¦Asthma",
    "no fever. ¦asthma. ¦levo 20 mcg. ¦no ectopy",
    "No hx. of asthma. ¦No Lt. pneumothorax. ¦No Rt. PTX.",
    "Seen by Dr. Smith, Mr. A and Mrs. Jones at St. Mary's. ¦Ms. A is well.",
    "SEEN BY DR. SMITH. ¦NO C. DIFF OR E. COLI. ¦NO HX. OF MI.",
    "Pneumonia vs. CHF, e.g. after surgery.",
    "Tylenol p.r.n. pain, 5 mg. twice daily. ¦Lasix 20 mg b.i.d. ¦Aspirin.",
    "TYLENOL P.R.N. PAIN.",
    "Lasix p.o. q. day, Motrin q.4-6h. p.r.n., and Colace b.i.d., Senna.",
    "Pt. denies fever. ¦Discussed with pt. ¦No fever.",
    "Mild MR. ¦Trace TR.",
    "Has hepatitis C. ¦Asthma. ¦Temp 38 C. ¦Cough.",
    "Seen by John A. Smith and Dr. Y. ¦He agreed with Dr. Z.  ¦Return soon.",
    "Dose 2.5 mg or .5 mg, code I50.9. ¦Pulse 60. ¦Well.",
    "CBC with diff. to look for anemia.",
    "cxr for ?pneumonia, ? edema",
]
LISTS = [
    "1. No fever.\n¦2. Asthma\n¦3. gout",
    "1)No fever ¦2)Asthma ¦3)Gout",
    "Dx ¦1) no sepsis ¦2) anemia",
    "a) no stroke ¦b) migraine",
    "Dx: ¦1. No fever ¦2. Diabetes type 3. ¦Gout",
    "Plan (¦1) rest (¦2) fluids",
    "1. Take Two (2) tablets (type 2) daily",
    "Diabetes (type 2) and pain (7 of 10) today",
    "Findings\n¦A. Cirrhosis\n¦B. Ascites",
    "• no fever • ¦asthma ● ¦gout",
    "- no fever\n- ¦asthma\n* ¦gout\n# ¦anemia\n[ ] ¦stroke",
    "- asthma - ¦gout",
    "- Asthma - mild",
    "Problems: * ¦no fever * ¦asthma",
    "Model # A12, 3 * 4 cm - unchanged",
]
LINES = [
    "no fever\n¦asthma\n¦gout",
    "No fever\n¦Asthma",
    "NO FEVER\n¦ASTHMA",
    "Congestive heart\nfailure\n¦gout",
    "Medications\n¦aspirin\n¦insulin",
    "a. Pneumonia.\n¦b. Gout.",
    "No fever\n\n¦cough",
    "nonsmoker, no alcohol\n¦hypertension for ten years",
    "Diabetes: no\n¦asthma: yes",
    "Taken to the OR\n¦Asthma",
    "Allergies:\n¦none",
    "THERE IS NO EVIDENCE OF\nPNEUMONIA",
    "No history of\nParkinson disease",
    "no fever,\nchills\nor cough",
    "No evidence of\n\npneumonia",
    "The leaflets barely separate, with a mean gradient across them of\n47. ¦Mild regurgitation.",
    "She has had no chest pain, shortness of breath or swelling lately\n¦Asthma since childhood",
]
RUNS_OF_SPACES = [
    "Three days unwell  ¦No fever  ¦Asthma since childhood",
    "no fever  ¦asthma  ¦gout",
    "No fever\t¦Asthma",
    "No fever.  ¦Asthma,  gout.  ¦HISTORY:  Anemia",
    "She denies chest  pain or  Crohn disease",
    "THERE  IS  NO  SIGN  OF  FOCAL  PNEUMONIA  HERE",
    "Diabetes   No   ¦Asthma   Yes",
]
PROSE = (
    "The patient denies recent chest pain, exertional dyspnea, night sweats or weight loss since her last visit here. "
    "Films show no focal consolidation, pleural effusion, vascular congestion or displaced rib fracture today."
)


def as_cut(marked: str) -> str:
    text = marked.replace("¦", "")
    batch = TextBatch([text])
    tokens = tokenize(batch)
    for start in tokens.start[boundaries(batch, tokens) == SENTENCE][:0:-1]:
        text = f"{text[:start]}¦{text[start:]}"
    return text


def sentences(*texts: str) -> list[list[str]]:
    batch = TextBatch(texts)
    tokens = tokenize(batch)
    found = find_sentences(batch, tokens, boundaries(batch, tokens))
    spans = list(zip(found.note, found.start, found.end, strict=True))
    return [[text[start:end] for note, start, end in spans if note == index] for index, text in enumerate(texts)]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("cases", [PERIODS, LISTS, LINES, RUNS_OF_SPACES])
def test_where_sentences_begin(cases: list[str], line_break: str) -> None:
    marked = [each.replace("\n", line_break) for each in cases]
    assert list(map(as_cut, marked)) == marked


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_a_hard_wrap_ends_no_sentence(case: type[str]) -> None:
    for width in range(50, 120):
        assert as_cut(textwrap.fill(case(PROSE), width)).count("¦") == 1, width


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_justified_text_has_no_lost_line_breaks(case: type[str]) -> None:
    def justified(line: str, width: int) -> str:
        *words, last = line.split()
        each, more = divmod(width - len(line), len(words))
        return "".join(word + " " * (1 + each + (index < more)) for index, word in enumerate(words)) + last

    for width in range(60, 90):
        *lines, last = textwrap.wrap(case(PROSE), width)
        assert as_cut("\n".join([*(justified(line, width) for line in lines), last])).count("¦") == 1, width


def test_the_lesser_boundaries() -> None:
    batch = TextBatch(["One two-three, four (five): six [**Name 1**] C. diff"])
    expected = [SENTENCE, SPACE, HYPHEN, PAUSE, PARENTHESIS, CLAUSE, PAUSE, HYPHEN]
    assert boundaries(batch, tokenize(batch)).tolist() == expected


def test_a_sentence_has_its_punctuation() -> None:
    assert sentences('"No pain." (EF 55%.)\n- Gout', "", "?MI") == [['"No pain."', "(EF 55%.)", "Gout"], [], ["?MI"]]
    assert sentences() == []


PIECES = ["no", "of", "Dr", "C", "mg", "1", "2", "a", "Fever", "PAIN", "[**x**]", *".,:?()-*•\n\r\t", " ", " ", "  "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=4))
def test_a_note_is_cut_alone_and_loses_no_word(texts: list[str]) -> None:
    found = sentences(*texts)
    assert found == [sentences(text)[0] for text in texts]
    for text, its in zip(texts, found, strict=True):
        words = (re.findall(r"\w+", each.replace("[**x**]", " ")) for each in (text, " ".join(its)))
        assert next(words) == next(words)
