"""What `msc demo` ends with, read back from the published tables: a colored note, and the top keywords."""

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.render.terminal import render_terminal
from msc_lib.viewer.results import Results, open_results

# A note that fits on a screen, with as many chapters as can be, of a patient whom the models never saw.
NOTE = """
    SELECT note_id FROM msc.notes JOIN msc.note_segments USING (note_id)
    WHERE split = 'test' AND characters < 2500 AND kind = 'problem' AND assertion = 'present'
    GROUP BY note_id ORDER BY count(DISTINCT chapter) DESC, count(*) DESC, note_id LIMIT 1"""
KEYWORDS = """
    SELECT chapter, name, color, array_to_string((array_agg(word ORDER BY rank))[:3], ', ') AS words
    FROM msc.keywords JOIN msc.chapters USING (chapter)
    WHERE kind = 'problem' GROUP BY chapter, name, color ORDER BY chapter"""


def show_results(connections: Connections) -> None:
    console = Console(highlight=False)
    with open_results(connections) as results:
        console.print(Text("\n"), colored_note(results), sep="", soft_wrap=True)
        console.print(top_keywords(results))


def colored_note(results: Results) -> RenderableType:
    if not (note_id := results.transaction.value(NOTE)):
        raise MscError("No note was colored. The log of the task `promote` in msc_train_colorer says why.")
    return render_terminal(note_id, results.read_notes([note_id])[0])


def top_keywords(results: Results) -> Table:
    table = Table("Chapter", "Top keywords", box=None, pad_edge=False)
    for row in results.transaction.rows(KEYWORDS):
        table.add_row(Text(f"{row.chapter} {row.name}", row.color), Text(row.words))
    return table
