import pytest

from msc_lib.errors import MscError
from msc_lib.sources.markup import plain_text
from msc_lib.sources.note_files import read_notes


@pytest.mark.parametrize(
    ("note_format", "markup", "text"),
    [
        ("html", "Denies nausea &amp; vomiting.\nGout", "Denies nausea & vomiting.\nGout"),
        ("html", "<style>p {}</style><p>pneu<span>monia</span>,\nK&nbsp;<5</p>", "pneumonia, K <5"),
        ("html", "<meta charset='windows-1252'><p>5 µg</p>", "5 µg"),
        ("html", "<table><tr><td>No<br>fever<td>Asthma<tr><td><p>Gout<td>Yes", "No\nfever\tAsthma\nGout\tYes"),
        ("html", "<html><body>Well</body></html>Addendum", "Well\n\nAddendum"),
        ("html", "<font>a" * 400 + " end", "a" * 400 + " end"),
        ("rtf", r"{\rtf1\ansi Sj\'f6gren\~\u-10179?\u-8704?\par Gout\cell No\cell\row}", "Sjögren 😀\nGout\tNo\t\n"),
        ("rtf", "No fever\nGout", "No fever\nGout"),
        ("html", r"{\rtf1 Gout}", "Gout"),
        ("text", "<div>No fever</div><div>Gout</div>", "No fever\nGout"),
        (None, "Seen by <name>.<br>No fever\nK <5", "Seen by <name>.\nNo fever\nK <5"),
    ],
)
def test_markup_becomes_its_text(note_format, markup, text):
    assert plain_text(markup, note_format) == text


@pytest.mark.parametrize(
    "text",
    [
        "K <5, p <0.05 and BP >140\r\n<name> saw <hospital>\xa0",
        "<script>alert(1)</script> <b>bold </div> &amp;",
        "a<p and b>c; C:\\par {\\rtf1 quoted}",
        "half an emoji \ud83d",
    ],
)
def test_prose_stays_as_it_is(text):
    assert plain_text(text) == text


@pytest.mark.parametrize("markup", ["<div>a" * 3000, r"{\rtf1\uc x}"], ids=["too deep", "no number"])
def test_markup_that_cannot_be_read_whole_is_refused(markup):
    with pytest.raises(MscError, match="too damaged"):
        plain_text(markup, "html")


def test_a_files_suffix_gives_its_format(tmp_path):
    files = {"a.HTML": "x &lt; y", "b.rtf": "{\\rtf1 Gout}\0", "c.txt": "x &lt; y", "d.rtf": r"{\rtf1\uc x}"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    skipped = {}
    [notes] = read_notes([tmp_path], skipped.__setitem__)
    assert notes.select(["text", "converted"]).to_pydict() == {
        "text": ["x < y", "Gout", "x &lt; y"],
        "converted": [True, True, False],
    }
    assert skipped == {"d": "its HTML or RTF is too damaged to be read"}
