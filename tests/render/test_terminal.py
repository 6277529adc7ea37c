import io
import unicodedata

from hypothesis import given, settings
from rich.console import Console

from msc_lib.render.terminal import render_terminal
from tests.render.examples import annotated_note, marked, section


def printed(note_id, note, color_system=None):
    console = Console(file=io.StringIO(), width=10, color_system=color_system, no_color=False)
    console.print(render_terminal(note_id, note), soft_wrap=True)
    return console.file.getvalue()


def test_a_note_reads_without_color():
    note = marked(
        "PLAN:\r\n[390-459 CHF], no [absent 460-519 J45 asthma] on [related 240-279 insulin]", [section(0, 32, (0, 4))]
    )
    assert [line.strip() for line in printed("7", note).splitlines()] == [
        "Note 7",
        "<Plan> PLAN:",
        "CHF[CV], no asthma[no RESP J45] on insulin",
        "",
        "CV    390-459 Circulatory: 1 present",
        "RESP  460-519 Respiratory: 0 present",
        "",
    ]


def test_a_segment_is_tinted_on_each_of_its_lines_and_bold_within_a_header():
    note = marked("[390-459 heart\nfailure] now", [section(0, 17, (0, 5))])
    first, second = printed("7", note, "truecolor").splitlines()[1:3]
    tint = "38;2;0;0;0;48;2;246;183;182m"
    assert first.endswith(f"\x1b[1;{tint}heart\x1b[0m")
    assert second.startswith(f"\x1b[{tint}failure\x1b[0m")
    assert second.endswith("[CV]\x1b[0m now")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(annotated_note())
def test_no_control_character_reaches_the_terminal(note):
    assert {each for each in printed("\x1b[2J", note) if unicodedata.category(each) == "Cc"} <= {"\n", "\t"}
