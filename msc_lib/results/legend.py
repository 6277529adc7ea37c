"""Copies the chapters and our section topics from the code into the result schema."""

from msc_lib.icd.chapters import CHAPTERS
from msc_lib.postgres.database import Transaction
from msc_lib.sections.topics import TOPICS


def write_legend(transaction: Transaction) -> None:
    for position, chapter in enumerate(CHAPTERS):
        transaction.run(
            """INSERT INTO msc.chapters VALUES (%(range)s, %(position)s, %(name)s, %(title)s, %(color)s)
               ON CONFLICT (chapter) DO UPDATE SET (name, title, color) =
                   (excluded.name, excluded.title, excluded.color)""",
            position=position,
            **chapter._asdict(),
        )
    for topic in TOPICS:
        transaction.run(
            """INSERT INTO msc.topics (topic, title, definition, loinc_code, loinc_fit, built_in)
               VALUES (%(name)s, %(title)s, %(definition)s, %(loinc)s, %(loinc_fit)s, true)
               ON CONFLICT (topic) DO UPDATE SET (title, definition, loinc_code, loinc_fit, built_in) =
                   (excluded.title, excluded.definition, excluded.loinc_code, excluded.loinc_fit, true)""",
            **topic._asdict(),
        )
