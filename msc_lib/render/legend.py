"""How segments and topics are shown. Seventeen colors are hard to tell apart, so each chapter has a short tag too."""

from typing import NamedTuple

from msc_lib.icd.chapters import CHAPTER_RANGES, CHAPTERS

# In the shorthand of the wards, where DIG would be digoxin and NEO a newborn.
_TAGS = "INF ONC ENDO HEME PSY NEUR CV RESP GI GU OB SKIN MSK CONG PERI SYM INJ".split()  # noqa: SIM905
_TINT_STRENGTH = 0.35


def _tint(color: str) -> str:
    return "#" + bytes(round(255 - _TINT_STRENGTH * (255 - channel)) for channel in bytes.fromhex(color[1:])).hex()


# Each by the chapter's range.
CHAPTER_OF = dict(zip(CHAPTER_RANGES, CHAPTERS, strict=True))
TAGS = dict(zip(CHAPTER_RANGES, _TAGS, strict=True))
TINTS = {each.range: _tint(each.color) for each in CHAPTERS}  # pale and opaque: black text is legible on any page
CSS_CLASSES = {each: f"c{index}" for index, each in enumerate(CHAPTER_RANGES)}


class Look(NamedTuple):
    """How one sort of segment is drawn. Only a problem that is present gets a fill."""

    name: str
    tag: str  # what follows the segment; {} is its chapter's tag
    underline: str  # a CSS border
    meaning: str


LOOKS = {
    look.name: look
    for look in (
        Look("present", "{}", "2px solid", "present"),
        Look("absent", "no {}", "2px dotted", "absent"),
        Look("possible", "{}?", "2px dashed", "possible"),
        Look("hypothetical", "if {}", "1px dashed", "hypothetical"),
        Look("family", "fam {}", "3px double", "a relative's"),
        Look("related", "", "1px solid", "drug, test or body part"),
    )
}


def look_of(kind: str, assertion: str) -> Look:
    return LOOKS[assertion if kind == "problem" else kind]


def hover_text(chapter: str, kind: str, code: str | None, assertion: str) -> str:
    """Such as "Respiratory, J18.9, absent". A problem that is present is the usual case, and goes without saying."""
    parts = (CHAPTER_OF[chapter].name, code or "", kind, assertion)
    return ", ".join(part for part in parts if part not in ("", "problem", "present"))


def topic_title(topic: str) -> str:
    return topic.replace("_", " ").capitalize()
