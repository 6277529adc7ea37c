from msc_lib.document import Passage
from msc_lib.viewer.digest import digest
from tests.render.examples import marked

ECHO = "The echo shows an ejection fraction of 25% with a dilated ventricle."


def digested(*notes, categories=None):
    """Each note is one passage. Gives each note's excerpts, with the notes that repeat them."""
    notes = [marked(text) for text in notes]
    for note in notes:
        note.passages.append(Passage(note.text, 0, len(note.text), "390-459", 0.9))
    found = digest(notes, categories or ["Physician"] * len(notes), "390-459")
    return [
        [(note.text[each.start : each.end], each.copies) for each in excerpts]
        for note, excerpts in zip(notes, found, strict=True)
    ]


def test_a_copied_sentence_is_shown_once_however_it_is_wrapped():
    wrapped = ECHO.upper().replace(" OF ", "\n  of ")
    assert digested(f"Tired. {ECHO} Give Lasix.", "Stop Lasix.", f"{wrapped} Stop Lasix. Home.") == [
        [("Tired.", []), (ECHO, [2]), ("Give Lasix.", [])],
        [("Stop Lasix.", [2])],
        [("Home.", [])],
    ]


def test_a_changed_number_is_news_and_neighbors_stay_together():
    assert digested("Weight 80. On Lasix. No salt.", "Weight 78. On Lasix. No salt.") == [
        [("Weight 80.", []), ("On Lasix. No salt.", [1])],
        [("Weight 78.", [])],
    ]


def test_a_finding_that_comes_back_is_shown_again():
    assert digested("In AF.", "In sinus rhythm.", "In AF.", "In AF.")[2:] == [[("In AF.", [3])], []]


def test_a_note_of_another_category_does_not_break_a_run_of_copies():
    found = digested("In AF.", "Slept.", "In AF.", categories=["Physician", "Nursing", "Physician"])
    assert found == [[("In AF.", [2])], [("Slept.", [])], []]


def test_the_same_words_about_a_relative_are_no_copy():
    assert digested("[family 390-459 Stroke].", "[390-459 Stroke].") == [[("Stroke.", [])], [("Stroke.", [])]]
