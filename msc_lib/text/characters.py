"""The classes of characters, and the reading of placeholders, that the tokenizer and the section finder share."""

import sys
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.compiled import compiled

# A character's entry is one of these classes or, for a letter or digit, its code in lower case without accents.
# So `entry > ACCENT` starts a word, and `entry >= ACCENT` continues one.
UNSEEN, BLANK, LINE_BREAK, JOINER, SYMBOL, CLAUSE_END, SENTENCE_END, PERIOD, ACCENT = range(9)
CAPITAL = 1 << 30  # set on a letter that was upper case
FOLDED = CAPITAL - 1  # the mask that clears CAPITAL


def codes_of(characters: str) -> tuple[int, ...]:
    return tuple(map(ord, characters))


# Code points, for the rules that need more than a class.
CR, LF, TAB, SPACE_BAR, BYTE_ORDER_MARK = codes_of("\r\n\t \ufeff")
DOT, COMMA, COLON, SEMICOLON, MINUS, SLASH, STAR, NUMBER_SIGN, UNDERSCORE = codes_of(".,:;-/*#_")
OPENING_BRACKET, CLOSING_BRACKET, OPENING_PARENTHESIS, CLOSING_PARENTHESIS = codes_of("[]()")
BULLETS, AFTER_ITEM_NUMBER, COLONS, LONG_DASHES = map(codes_of, ("-*#", ".)", ":：", "–—"))
_ZERO, _NINE = codes_of("09")

_PUNCTUATION = {
    **dict.fromkeys("\n\r\v\f\x85\u2028\u2029", LINE_BREAK),
    **dict.fromkeys("-‐‑/'’", JOINER),
    **dict.fromkeys(";:", CLAUSE_END),
    **dict.fromkeys("!?…•。", SENTENCE_END),
    ".": PERIOD,
    "\xad": ACCENT,  # a soft hyphen is invisible, and the word goes on
}


def _entry(character: str) -> int:
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    if character.isalnum():
        base = unicodedata.normalize("NFKD", character)
        plain = [part for part in base if not unicodedata.category(part).startswith("M")]
        folded = plain[0] if len(plain) == 1 and plain[0].isalnum() else character
        return ord(folded.lower()[0]) | (CAPITAL if character.isupper() else 0)
    if unicodedata.category(character).startswith("M"):
        return ACCENT
    return BLANK if character.isspace() else SYMBOL


_TABLE = np.zeros(sys.maxunicode + 1, np.uint32)
_TABLE[:128] = [_entry(chr(code)) for code in range(128)]


def character_table(code_points: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Covers at least these characters. Filling in all of Unicode would add a second to every command."""
    if code_points.max(initial=0) > 127:
        beyond_ascii = code_points[code_points > 127]
        for code in set(beyond_ascii[_TABLE[beyond_ascii] == UNSEEN].tolist()):
            _TABLE[code] = _entry(chr(code))
    return _TABLE


def fold(text: str) -> str:
    """The text with its words spelled as the tokenizer spells them."""
    if text.isascii():
        return text.lower()
    entries = ((character, _entry(character)) for character in text)
    return "".join(chr(entry & FOLDED) if entry > ACCENT else each for each, entry in entries if entry != ACCENT)


class Text(NamedTuple):
    """Code points, and beside each its entry in `character_table`."""

    codes: NDArray[np.uint32]
    classes: NDArray[np.uint32]

    @classmethod
    def of(cls, codes: NDArray[np.uint32]) -> "Text":
        classes = np.empty_like(codes)
        _take(character_table(codes), codes, classes)
        return cls(codes, classes)


@compiled(allocates=False)
def _take(table: NDArray[np.uint32], codes: NDArray[np.uint32], classes: NDArray[np.uint32]) -> None:
    """`np.take` would first copy the text into 64-bit indexes."""
    for at in range(len(codes)):
        classes[at] = table[codes[at]]


@compiled()
def is_digit(entry: int) -> bool:
    """Takes an entry or a code point."""
    return _ZERO <= entry <= _NINE


@compiled()
def is_small(entry: int) -> bool:
    """Whether it is a letter in lower case."""
    return (entry > _NINE) & (entry < CAPITAL)


@compiled()
def placeholder_end(codes: NDArray[np.uint32], opening: int, stop: int) -> int:
    """The closing bracket of MIMIC-III's `[**Hospital 2**]`, or `opening` if that bracket begins no placeholder."""
    if opening + 2 >= stop or codes[opening + 1] != STAR or codes[opening + 2] != STAR:
        return opening
    for at in range(opening + 3, stop):
        if codes[at] == OPENING_BRACKET or codes[at] == CLOSING_BRACKET:  # stopping at either keeps the time linear
            return at if codes[at] == CLOSING_BRACKET and codes[at - 1] == codes[at - 2] == STAR else opening
    return opening
