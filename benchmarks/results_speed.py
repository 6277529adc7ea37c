"""Times each viewer page and each documented query against what the running stack (`MSC_HOME`) has published."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import quote

import httpx

from msc_lib.postgres.database import Database, Transaction, results_database
from msc_lib.stack.access import Access
from msc_lib.stack.airflow_client import AirflowClient
from msc_lib.stack.home import Home
from msc_lib.viewer.addresses import to_path

MANUAL = Path(__file__).parents[1] / "docs" / "result-tables.md"
REPEATS = 5
HTML = "SELECT html FROM msc.colored_notes WHERE patient_id = (SELECT min(patient_id) FROM msc.notes)"


def documented_queries() -> dict[str, str]:
    return dict(re.findall(r"^### \d+\. (.*?)\n.*?```sql\n(.*?)```", MANUAL.read_text("utf-8"), re.S | re.M))


def page_requests(transaction: Transaction) -> dict[str, tuple[str, dict[str, str] | None]]:
    """Each page's path, and its form if it is posted. The cases are the extremes of the corpus."""
    note = transaction.row("SELECT * FROM msc.notes ORDER BY characters DESC LIMIT 1")
    admission = transaction.row(
        """SELECT source, patient_id, encounter_id FROM msc.notes
           GROUP BY 1, 2, 3 ORDER BY count(encounter_id) DESC LIMIT 1"""
    )
    stay = f"admissions/{admission.source}/{to_path(admission.encounter_id or '')}"
    code = transaction.value("SELECT icd_category FROM msc.patient_problems GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")
    by_size = "SELECT {0} FROM msc.chapter_share_by_category GROUP BY 1 ORDER BY sum(segments) DESC"
    chapters = [row.chapter for row in transaction.rows(by_size.format("chapter"))]
    categories = [row.category for row in transaction.rows(by_size.format("category"))]
    keywords = transaction.rows("SELECT word, kind FROM msc.keywords ORDER BY count DESC")
    words, problems = [row.word for row in keywords], [row.word for row in keywords if row.kind == "problem"]
    late = transaction.value("SELECT note_id FROM msc.notes ORDER BY note_id DESC OFFSET 60 LIMIT 1")
    text = transaction.value("SELECT text FROM msc.colored_notes WHERE note_id = %(id)s", id=note.note_id)
    return {
        "Notes, first page": ("", None),
        "Notes, last page": (f"?after={quote(late or '')}", None),
        "Notes by id": ("", {"note": note.note_id}),
        "Notes by patient": ("", {"patient": note.patient_id}),
        "Notes by admission": ("", {"admission": admission.encounter_id}),
        "Notes by category": ("", {"category": categories[0]}),
        "Notes by the commonest chapter": ("", {"chapter": chapters[0]}),
        "Notes by the rarest chapter": ("", {"chapter": chapters[-1]}),
        "Notes by the rarest chapter and a category": ("", {"chapter": chapters[-1], "category": categories[0]}),
        "Notes by the commonest keyword": ("", {"keyword": words[0]}),
        "Notes by the 150th keyword": ("", {"keyword": words[:150][-1]}),
        "Notes by the rarest keyword": ("", {"keyword": words[-1]}),
        "Notes by the commonest code": ("", {"keyword": code}),
        "Notes by two common problems": ("", {"keyword": " and ".join(problems[:2])}),
        "Notes by a keyword and a category": ("", {"keyword": words[0], "category": categories[-1]}),
        "The longest note, in focus": (f"notes/{to_path(note.note_id)}?focus={chapters[0]}", None),
        "The longest admission": (stay, None),
        "The longest admission, in focus": (f"{stay}?focus={chapters[0]}", None),
        "Its digest": (f"{stay}/digest?focus={chapters[0]}", None),
        "Its problem list": (f"{stay}/problems", None),
        "Its patient": (f"patients/{admission.source}/{to_path(admission.patient_id)}", None),
        "Keywords": ("keywords", None),
        "Keywords of a chapter": (f"keywords/{chapters[0]}", None),
        "Pasting a note": ("paste", {"text": text[:20_000]}),
        "Corrections": ("corrections", None),
        "A correction's preview": ("corrections/preview", {"wording": words[:150][-1], "gives": "nothing"}),
        "Unknown headers": ("headers", None),
        "Models": ("models", None),
        "A model's report": (f"models/{note.colorer_version}", None),
        "Blind review": ("review/questions", None),
        "Access log": ("access-log", None),
    }


def open_page(http: httpx.Client, path: str, form: dict[str, str] | None) -> None:
    http.request("POST" if form else "GET", f"/msc/{path}", data=form, follow_redirects=True).raise_for_status()


def run_query(database: Database, query: str) -> None:
    with database.transaction() as transaction:
        transaction.rows(query)


def print_times(title: str, work: dict[str, Callable[[], None]]) -> None:
    print(f"\n| {title} | First (ms) | Median of the next {REPEATS} (ms) |\n|---|---:|---:|")
    for name, action in work.items():
        times = []
        for _ in range(REPEATS + 1):
            started = time.perf_counter()
            action()
            times.append(1000 * (time.perf_counter() - started))
        print(f"| {name} | {times[0]:,.0f} | {median(times[1:]):,.0f} |", flush=True)


def time_results(access: Access) -> None:
    database, http = results_database(access.connections()), AirflowClient(access).http
    with database.transaction() as transaction:
        notes = transaction.value("SELECT count(*) FROM msc.notes")
        segments = transaction.value("SELECT sum(segments) FROM msc.chapter_share_by_category")
        requests = page_requests(transaction)
    print(f"{notes:,} notes, {segments:,} segments")
    print_times("Page", {name: partial(open_page, http, *request) for name, request in requests.items()})
    queries = documented_queries() | {"A patient's notes as HTML": HTML}
    print_times("Query", {name: partial(run_query, database, query) for name, query in queries.items()})


if __name__ == "__main__":
    time_results(Home.from_environment().access())
