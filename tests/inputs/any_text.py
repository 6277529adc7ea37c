"""Any Unicode text, with enough of a note's words and marks in it that the models find something."""

from hypothesis import strategies as st

from tests.inputs.presets import HEART, KIDNEY, LUNG

_WORDS = [HEART, LUNG, KIDNEY, "heart failure", "pneumonia", "no ", " of ", "pulmonary embolism (PE)", " PE "]
_HEADERS = ["\nPLAN:", "\nAllergies:\n", "\n\nPHYSICAL EXAM:\n", "\nHEENT: ", "\n# Pneumonia: ", "\nZq wug:"]
_MARKS = [*" \t\n\r.:;,-/#*()<>&\"'\\", "\r\n", "[**", "**]", "___", "<b>", "</mark>", "&amp;", "\n\\.\n"]
_ODD = [*"…µİßéﬁ😀中\u0301\u00ad\u00a0\u0085\u200d\u2028\u202e\ufeff\x0c\x1b"]
_PIECES = st.one_of(*map(st.sampled_from, (_WORDS, _HEADERS, _MARKS, _ODD)), st.text(max_size=6))
TEXTS = st.lists(_PIECES, max_size=30).map("".join)
