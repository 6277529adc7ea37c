"""Turns HTML and RTF notes into plain text, and recognizes them where a source calls them plain."""

import re
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.text.batch import MAX_NOTE_CHARACTERS

_SPELLINGS = {
    "text": ("", "text", "txt", "plain", "plain text", "plaintext", "text/plain"),
    "html": ("html", "htm", "xhtml", "text/html", "application/xhtml+xml"),
    "rtf": ("rtf", "rich text", "text/rtf", "application/rtf"),
}
FORMAT_OF = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}

_LAYOUT_TAGS = "html|body|p|div|span|font|table|tr|td|th|ul|ol|li|h[1-6]|pre"
_TAG = rf"(?i:/?(?:{_LAYOUT_TAGS}|br|hr|head|meta|title|style|tbody|thead|a|b|i|u|em|strong|sub|sup|img))"
_TAG += r"(?:\s[^<>=]*=[^<>]*|\s*/?)>"
_RTF_START = r"^[\s" + "\ufeff" + r"]*\{\\rtf"
# What prose never holds. `<5`, `<name>`, `<script>` and a lone `<b>` or `</div>` are not enough.
_HTML_SIGN = rf"<(?i:br\s*/?>|!doctype html|html[\s>]|(?:{_LAYOUT_TAGS})(?:\s[^<>]*)?>(?s:.*)</(?:{_LAYOUT_TAGS})>)"
_HTML_START = rf"^[\s\ufeff]*<(?:{_TAG}|[!?]|(?i:html)\b)"
# No-break spaces and hyphens, and the soft hyphen, would hide words. PostgreSQL cannot store a NUL.
_PLAIN_CHARACTERS = str.maketrans({"\xa0": " ", "\u2011": "-", "\xad": None, "\0": None, "\ufeff": None})


def format_named(spelling: str | None) -> str:
    if name := FORMAT_OF.get((spelling or "").partition(";")[0].strip().lower()):
        return name
    # Where the wrong column is read as the format, its value may be a piece of a note.
    shown = f" {spelling!r}" if re.fullmatch(r"[\w/.+-]{1,30}", spelling or "") else ""
    raise MscError(f"A note's format{shown} is not text, html or rtf. Convert such notes to text, or leave them out.")


def plain_text(text: str, note_format: str | None = None) -> str:
    """The text of a note in the format `text`, `html` or `rtf`. Clear markup is converted whatever the format says."""
    encodable = text.encode(errors="replace").decode()
    texts, converted = plain_texts(pa.array([encodable], pa.string()), pa.array([note_format], pa.string()))
    if texts.null_count:
        raise MscError("The note's HTML or RTF is too damaged to be read. Export it again, or as plain text.")
    return str(texts[0].as_py()) if converted[0].as_py() else text


def formats_of(texts: pa.Array, formats: pa.Array) -> pa.Array:
    """What each note really is: text, html or rtf."""
    spellings = pc.unique(formats)
    named = pa.array(map(format_named, spellings.to_pylist()), pa.string()).take(pc.index_in(formats, spellings))
    is_html = pc.and_(pc.equal(named, "text"), pc.match_substring_regex(texts, _HTML_SIGN))
    return pc.case_when(pc.make_struct(pc.match_substring_regex(texts, _RTF_START), is_html), "rtf", "html", named)


def plain_texts(texts: pa.Array, formats: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The notes as plain text, and which were converted. A note whose markup cannot be read becomes null."""
    found = formats_of(texts, formats)
    converted = pc.and_(pc.not_equal(found, "text"), texts.is_valid())
    if not converted.true_count:
        return texts, converted
    rows = np.flatnonzero(converted.to_numpy(zero_copy_only=False))
    notes = zip(*(column.take(rows).to_pylist() for column in (texts, found, formats)), strict=True)
    plain = [_converted(text, name, format_named(said) == name) for text, name, said in notes]
    return pc.replace_with_mask(texts, converted, pa.array(plain, pa.string())), converted


def _converted(text: str, name: str, is_declared: bool) -> str | None:
    if len(text) > MAX_NOTE_CHARACTERS:  # it may be cut short; converted, it could pass for a whole note
        return text
    try:
        plain = _from_rtf(text) if name == "rtf" else _from_html(text, is_declared)
    except (ValueError, LookupError, TypeError, RecursionError, SyntaxError):  # lxml's errors are SyntaxErrors
        return None
    return plain.translate(_PLAIN_CHARACTERS)


def _from_rtf(text: str) -> str:
    from striprtf.striprtf import rtf_to_text

    if not re.search(r"\\(rtf|par|line)", text):  # plain text under a wrong label, which would lose its line breaks
        return text
    plain: str = rtf_to_text(re.sub(r"(?<!\\)\\(nest)?cell\b", r"\\tab", text), errors="replace")  # type: ignore[no-untyped-call]
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF writes an emoji in two halves


def _from_html(text: str, is_declared: bool) -> str:
    from inscriptis.html_engine import Inscriptis
    from lxml import etree, html

    if not (re.match(_HTML_START, text) or (is_declared and re.search(f"<{_TAG}", text))):
        # Prose with a few tags in it keeps its line breaks, and its `<name>`.
        text = "<pre>" + re.sub(f"<(?!{_TAG})", "&lt;", text)
    # The parser drops whatever follows the end of the page, such as an addendum.
    page = re.sub(r"(?i)</(body|html)\s*>", "<br>", text) + "<br>"
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    tree = html.document_fromstring(page.encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise ValueError("the parser stopped before the end")
    # Cells follow each other, with a tab between. Side by side, the lines of one would run into those of the next.
    for cell in list(tree.iter("td", "th")):
        blocks = list(cell.iter("p", "div"))
        for element in [cell, *blocks] if len(blocks) == 1 else [cell]:  # Word wraps each cell's text in a paragraph
            element.tag = "span"
        if cell.getnext() is not None:
            etree.SubElement(cell, "tab").text = "\t"
    for element in list(tree.iter("table", "tr")):
        element.tag = "div"
    plain: str = Inscriptis(tree, _html_style()).get_text()
    return plain.rstrip()


@cache
def _html_style() -> Any:
    from inscriptis.css_profiles import STRICT_CSS_PROFILE
    from inscriptis.html_properties import WhiteSpace
    from inscriptis.model.config import ParserConfig
    from inscriptis.model.html_element import HtmlElement

    return ParserConfig(css=STRICT_CSS_PROFILE | {"tab": HtmlElement(whitespace=WhiteSpace.pre)})
