"""The baseline for msc_annotate: pandas.read_sql, the plain colorer, medspaCy and to_sql, in two processes."""

import html
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd
import sqlalchemy
import torch

from benchmarks.plain_colorer import PlainColorer, Segment
from benchmarks.plain_sections import sectionizer
from msc_lib.connections import Connections
from msc_lib.models.files import Model
from msc_lib.postgres.database import results_database, source_database

PROCESSES = 2
CHUNK_NOTES = 2000
COLUMNS = {
    "note_segments": ["note_id", "start_offset", "end_offset", "chapter", "score"],
    "note_sections": ["note_id", "start_offset", "end_offset", "header_start", "header_end", "topic"],
    "note_chapters": ["note_id", "chapter", "probability"],
    "colored_notes": ["note_id", "text", "html"],
}


def as_html(text: str, segments: list[Segment]) -> str:
    pieces, done = [], 0
    for start, end, chapter, _ in segments:
        pieces += [html.escape(text[done:start]), f'<mark class="c{chapter}">{html.escape(text[start:end])}</mark>']
        done = end
    return "".join(pieces) + html.escape(text[done:])


def annotate_share(connections: Connections, model: Model, share: int) -> Counter:
    torch.set_num_threads(1)
    colorer, words = PlainColorer.from_model(model), Counter()
    source, results = source_database(connections).engine, results_database(connections).engine
    query = sqlalchemy.text(f"SELECT * FROM mimiciv_note.discharge WHERE subject_id % {PROCESSES} = {share}")
    with sectionizer() as sectionize, source.connect().execution_options(stream_results=True) as reader:
        for notes in pd.read_sql(query, reader, chunksize=CHUNK_NOTES):
            texts, rows = notes.pop("text").tolist(), {table: [] for table in COLUMNS}
            found = zip(notes["note_id"], texts, colorer.color(texts), sectionize(texts)["sections"], strict=True)
            for note_id, text, (probabilities, segments), sections in found:
                rows["note_segments"] += [(note_id, *segment) for segment in segments]
                rows["note_sections"] += [(note_id, *section) for section in sections]
                rows["note_chapters"] += [(note_id, *each) for each in enumerate(probabilities) if each[1] >= 0.5]
                rows["colored_notes"].append((note_id, text, as_html(text, segments)))
                words.update((chapter, text[start:end].lower()) for start, end, chapter, _ in segments)
            frames = {table: pd.DataFrame(rows[table], columns=columns) for table, columns in COLUMNS.items()}
            for table, frame in (frames | {"notes": notes}).items():
                frame.to_sql(f"{table}_{share}", results, schema="public", if_exists="append", index=False)
    return words


def plain_seconds(connections: Connections, paper_model: Model) -> float:
    """It builds no index and no summary, and Airflow costs it nothing."""
    start = time.perf_counter()
    with ProcessPoolExecutor(PROCESSES, get_context("spawn")) as pool:
        shares = [pool.submit(annotate_share, connections, paper_model, share) for share in range(PROCESSES)]
        words = sum((share.result() for share in shares), Counter())
    keywords = pd.DataFrame([(*key, count) for key, count in words.items()], columns=["chapter", "word", "count"])
    keywords.to_sql("keywords", results_database(connections).engine, schema="public", index=False)
    return time.perf_counter() - start
