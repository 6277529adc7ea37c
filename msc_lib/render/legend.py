"""How chapters and topics are shown. Seventeen colors are hard to tell apart, so each chapter has a short tag too."""

from msc_lib.icd.chapters import CHAPTERS

# In the shorthand of the wards, where DIG would be digoxin and NEO a newborn.
TAGS = tuple("INF ONC ENDO HEME PSY NEUR CV RESP GI GU OB SKIN MSK CONG PERI SYM INJ".split())  # noqa: SIM905
_TINT_STRENGTH = 0.35


def _tint(color: str) -> str:
    return "#" + bytes(round(255 - _TINT_STRENGTH * (255 - channel)) for channel in bytes.fromhex(color[1:])).hex()


# Pale and opaque, so that black text on them is legible whatever lies behind.
TINTS = tuple(_tint(chapter.color) for chapter in CHAPTERS)


def topic_title(topic: str) -> str:
    return topic.replace("_", " ").capitalize()
