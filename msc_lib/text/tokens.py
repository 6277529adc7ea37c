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
from msc_lib.text.compiled import compiled
from msc_lib.text.numbering import intern
from msc_lib.text.words import EMPTY_HASH, Words, extend_hash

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
    separator: NDArray[np.uint8]  # by the marks before it alone. `sentences.boundaries` weighs the words too
    mark_before: NDArray[np.uint32]  # the character right after the token before it
    capitals: NDArray[np.uint8]  # how many of its letters are upper case
    word: NDArray[np.int32]  # index into `words`
    words: Words  # the batch's distinct spellings, stop words and numbers included
    character_table: NDArray[np.uint32]  # it covers the batch


def tokenize(batch: TextBatch) -> Tokens:
    text = batch.code_points
    table = characters.character_table(text)
    most = (len(text) + len(batch)) // 2  # a token for every two characters, as in "a b c"
    bounds = np.zeros(len(batch) + 1, np.int64)
    start, end, mark = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.uint32)
    separator, capitals, hashes = np.empty(most, np.uint8), np.empty(most, np.uint8), np.empty(most, np.uint64)
    count = _scan(text, batch.bounds, table, bounds, start, end, separator, mark, capitals, hashes)
    word, first = intern(hashes[:count])
    origin = batch.bounds[bounds.searchsorted(first, side="right") - 1]
    word_start, word_end = origin + start[first], origin + end[first]
    letters, word_bounds = np.empty((word_end - word_start).sum(), np.uint32), np.zeros(len(first) + 1, np.int64)
    _spell(text, table, word_start, word_end, letters, word_bounds)
    words = Words(letters[: word_bounds[-1]], word_bounds)
    return Tokens(
        bounds, start[:count], end[:count], separator[:count], mark[:count], capitals[:count], word, words, table
    )


def run_of(first: NDArray[np.integer], after: NDArray[np.integer], token_count: int) -> NDArray[np.int32]:
    """For each token, the last of these runs of tokens that holds it, or -1."""
    run = np.full(token_count, -1, np.int32)
    _mark_runs(np.ascontiguousarray(first, np.int32), np.ascontiguousarray(after, np.int32), run)
    return run


@compiled(allocates=False)
def _mark_runs(first: NDArray[np.int32], after: NDArray[np.int32], run: NDArray[np.int32]) -> None:
    for index in range(len(first)):
        for token in range(first[index], after[index]):
            run[np.uint64(token)] = index


@compiled(allocates=False)
def _scan(
    texts: NDArray[np.uint32],
    text_bounds: NDArray[np.int64],
    table: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    start: NDArray[np.int32],
    end: NDArray[np.int32],
    separators: NDArray[np.uint8],
    marks: NDArray[np.uint32],
    capitals: NDArray[np.uint8],
    hashes: NDArray[np.uint64],
) -> int:
    # Unsigned indexes spare the check for a negative one, in the loop that sees every character.
    count = 0
    for note in range(len(text_bounds) - 1):
        text = texts[text_bounds[note] : text_bounds[note + 1]]
        size = len(text)
        at = line_start = ended_line = line_breaks = periods = previous_length = previous_end = 0
        level, mark = SENTENCE, characters.LF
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
                if periods and level != SENTENCE:
                    tight, digit = first == previous_end + 1, is_digit(code)
                    initial = previous_length == 1 and not is_digit(text[previous_end - 1])
                    inner = (tight and (digit or initial)) or (initial and not capital and not digit)
                    level = max(level, HYPHEN) if inner and periods == 1 else SENTENCE
                if line_breaks:
                    numbered = is_digit(code) and length <= 2 and after in characters.AFTER_ITEM_NUMBER
                    numbered = numbered and at + 1 < size and text[at + 1] == characters.SPACE_BAR
                    new_line = capital and (after == characters.COLON or ended_line + length < _NARROWEST_WRAP)
                    if line_breaks > 1 or numbered or new_line:
                        level = SENTENCE
                index = np.uint64(count)
                start[index], end[index], capitals[index], hashes[index] = first, at, upper, spelling
                separators[index], marks[index], mark = level, mark, after
                count += 1
                level, line_breaks, periods, previous_length, previous_end = SPACE, 0, 0, length, at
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
                level = SENTENCE
            elif entry == characters.CLAUSE_END:
                level = max(level, CLAUSE)
            elif entry == characters.JOINER:
                level = max(level, HYPHEN if at == previous_end else PAUSE)
            elif entry == characters.SYMBOL:
                level = max(level, PARENTHESIS if code == characters.OPENING_PARENTHESIS else PAUSE)
                if code == characters.OPENING_BRACKET:
                    at = placeholder_end(text, at, size)
                    line_breaks = 0 if line_breaks == 1 else line_breaks  # the line's first word was the placeholder
            at += 1
        bounds[note + 1] = count
    return count


@compiled(allocates=False)
def _spell(
    text: NDArray[np.uint32],
    table: NDArray[np.uint32],
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    letters: NDArray[np.uint32],
    bounds: NDArray[np.int64],
) -> None:
    count = 0
    for word in range(len(start)):
        for at in range(start[word], end[word]):
            entry = table[text[at]]
            if entry != ACCENT and count - bounds[word] < LONGEST_SPELLING:
                letters[count] = entry & FOLDED
                count += 1
        bounds[word + 1] = count
