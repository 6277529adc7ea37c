"""Words with their offsets in the original text, and what separates each from the one before.

A token is a run of letters and digits, spelled in lower case without accents. Stored models hold such spellings, so a
change to them is a change of the model format.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msc_lib.text import characters
from msc_lib.text.batch import TextBatch
from msc_lib.text.characters import ACCENT, CAPITAL, FOLDED, is_digit, placeholder_end
from msc_lib.text.compiled import njit
from msc_lib.text.words import EMPTY_HASH, Words, extend_hash, intern

# What separates a token from the one before. Where several apply, the highest counts: ", (" is a PARENTHESIS.
SPACE = 0  # blanks, or a hard line wrap
HYPHEN = 1  # also a slash, an apostrophe, and the period of "3.5", "b.i.d" or "E. coli"
PAUSE = 2  # a comma, another symbol, or a de-identification placeholder
PARENTHESIS = 3  # an opening one
CLAUSE = 4  # a colon or a semicolon
SENTENCE = 5  # a sentence's end, a blank line, the next item of a list, or the start of the note

LONGEST_SPELLING = 64
_NARROWEST_WRAP = 50  # a line that ends before this column was ended by its writer


@dataclass(frozen=True)
class Tokens:
    """Note `i` has the tokens from `bounds[i]` to `bounds[i + 1]`. Offsets count from the start of the token's note."""

    bounds: NDArray[np.int64]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    gap: NDArray[np.uint8]
    capitals: NDArray[np.uint8]  # how many of its letters are upper case
    word: NDArray[np.int32]  # index into `words`
    words: Words  # the batch's distinct spellings, stop words and numbers included


def tokenize(batch: TextBatch) -> Tokens:
    text = batch.code_points
    table = characters.character_table(text)
    most = (len(text) + len(batch)) // 2
    bounds = np.zeros(len(batch) + 1, np.int64)
    start, end, gap = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.uint8)
    capitals, hashes = np.empty(most, np.uint8), np.empty(most, np.uint64)
    count = _scan(text, batch.bounds, table, bounds, start, end, gap, capitals, hashes)
    word, first = intern(hashes[:count])
    origin = batch.bounds[np.searchsorted(bounds, first, side="right") - 1]
    letters = np.empty((end[first] - start[first]).sum(), np.uint32)
    word_bounds = _spell(text, table, origin + start[first], origin + end[first], letters)
    words = Words(letters[: word_bounds[-1]], word_bounds)
    return Tokens(bounds, start[:count], end[:count], gap[:count], capitals[:count], word, words)


@njit(cache=True, nogil=True)
def _scan(
    texts: NDArray[np.uint32],
    text_bounds: NDArray[np.int64],
    table: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    start: NDArray[np.int32],
    end: NDArray[np.int32],
    gaps: NDArray[np.uint8],
    capitals: NDArray[np.uint8],
    hashes: NDArray[np.uint64],
) -> int:
    # Unsigned indexes spare the check for a negative one, in the loop that sees every character.
    count = 0
    for note in range(len(text_bounds) - 1):
        text = texts[text_bounds[note] : text_bounds[note + 1]]
        size = len(text)
        at = line_start = ended_line = line_breaks = periods = previous_length = previous_end = 0
        gap = SENTENCE
        while at < size:
            code = text[np.uint64(at)]
            entry = table[code]
            if entry > ACCENT:
                first, capital, upper, length, spelling = at, entry >= CAPITAL, 0, 0, EMPTY_HASH
                while entry >= ACCENT:
                    if entry != ACCENT and length < LONGEST_SPELLING:
                        spelling = extend_hash(spelling, entry & FOLDED)
                        upper += entry >= CAPITAL
                        length += 1
                    at += 1
                    entry = table[text[np.uint64(at)]] if at < size else characters.BLANK
                after = text[np.uint64(at)] if at < size else characters.LF
                if periods and gap != SENTENCE:
                    tight, digit = first == previous_end + 1, is_digit(code)
                    initial = previous_length == 1 and not is_digit(text[previous_end - 1])
                    inner = (tight and (digit or initial)) or (initial and not capital and not digit)
                    gap = max(gap, HYPHEN) if inner and periods == 1 else SENTENCE
                if line_breaks:
                    numbered = is_digit(code) and length <= 2 and after in characters.AFTER_ITEM_NUMBER
                    numbered = numbered and at + 1 < size and text[at + 1] == characters.SPACE_BAR
                    new_line = capital and (after == characters.COLON or ended_line + length < _NARROWEST_WRAP)
                    if line_breaks > 1 or numbered or new_line:
                        gap = SENTENCE
                index = np.uint64(count)
                start[index], end[index], gaps[index], capitals[index], hashes[index] = first, at, gap, upper, spelling
                count += 1
                gap, line_breaks, periods, previous_length, previous_end = SPACE, 0, 0, length, at
                at += after == characters.SPACE_BAR
                continue
            if entry == characters.LINE_BREAK:
                ended_line = at - line_start
                at += code == characters.CR and at + 1 < size and text[at + 1] == characters.LF
                line_start = at + 1
                line_breaks += 1
            elif entry == characters.PERIOD:
                periods += 1
            elif entry == characters.SENTENCE_END or (line_breaks and code in characters.BULLETS):
                gap = SENTENCE
            elif entry == characters.CLAUSE_END:
                gap = max(gap, CLAUSE)
            elif entry == characters.JOINER:
                gap = max(gap, HYPHEN if at == previous_end else PAUSE)
            elif entry == characters.SYMBOL:
                gap = max(gap, PARENTHESIS if code == characters.OPENING_PARENTHESIS else PAUSE)
                if code == characters.OPENING_BRACKET:
                    at = placeholder_end(text, at, size)
                    line_breaks = 0 if line_breaks == 1 else line_breaks  # the line's first word was the placeholder
            at += 1
        bounds[note + 1] = count
    return count


@njit(cache=True, nogil=True)
def _spell(
    text: NDArray[np.uint32],
    table: NDArray[np.uint32],
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    letters: NDArray[np.uint32],
) -> NDArray[np.int64]:
    bounds = np.empty(len(start) + 1, np.int64)
    bounds[0] = count = 0
    for word in range(len(start)):
        for at in range(start[word], end[word]):
            entry = table[text[at]]
            if entry != ACCENT and count - bounds[word] < LONGEST_SPELLING:
                letters[count] = entry & FOLDED
                count += 1
        bounds[word + 1] = count
    return bounds
