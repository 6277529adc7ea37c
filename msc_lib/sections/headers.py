"""The one spelling of a header that the table, a site's corrections and the result tables share."""

import re

from msc_lib.text.characters import fold

LONGEST_HEADER = 150  # characters
_WORD = re.compile(r"[^\W_]+")
_PLACEHOLDER = re.compile(r"\[\*\*[^][]*(?<=\*\*)]")  # as `characters.placeholder_end` reads one


def normalize_header(header: str) -> str:
    """Lower-case words without accents, punctuation or bare numbers: `2. Assessment/Plan:` is `assessment plan`.

    A placeholder, such as `[**Hospital 2**]`, is left out, as it is when the finder looks a header up.
    """
    words = _WORD.findall(fold(_PLACEHOLDER.sub(" ", header)))
    return " ".join(word for word in words if word.strip("0123456789"))
