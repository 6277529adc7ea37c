"""The second step: colors and labels one shard. Its rows and its done marker commit together."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from psycopg2.sql import Identifier

from msc_lib.annotator import Annotator, annotate_each
from msc_lib.postgres.database import Transaction
from msc_lib.results import generations, publication, runs
from msc_lib.results.rows import result_rows
from msc_lib.results.term_corrections import corrections_of
from msc_lib.steps.annotation.plan import OVERTAKEN, Plan, refuse_too_many_failures, shard_file
from msc_lib.steps.run import Run
from msc_lib.store import registry
from msc_lib.store.workspace import Counts

_FINGERPRINT = ("note_id", "text_hash", "patient_id", "encounter_id")


def annotate(run: Run, shard: int) -> Counts:
    marker = runs.step_marker("annotate", shard)
    with run.results.transaction() as transaction:
        if counts := runs.finished_step(transaction, run.key, marker):
            return counts
        generation = generations.generation_of_run(transaction, run.key)
        if generation is None:
            return OVERTAKEN
        wanted = run.work.read_table(shard_file(shard))
        counts = _write_notes(transaction, run, generation, wanted) if len(wanted) else {"notes": 0}
        runs.finish_step(transaction, run.key, marker, counts)
    return counts


def _write_notes(transaction: Transaction, run: Run, generation: generations.Generation, wanted: pa.Table) -> Counts:
    versions = [registry.find_version(transaction, version) for version in generation.versions if version]
    models = {version.kind: version.load(run.work.store) for version in versions}
    annotator = Annotator.from_models(models, corrections_of(transaction, generation.generation))
    plan = Plan.read(run.work)
    # PostgreSQL's default, pglz, takes longer than coloring the text does.
    transaction.run(
        """SELECT set_config(name, 'lz4', true) FROM pg_settings
           WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"""
    )
    written: Counter[str] = Counter()
    written_labels: set[int] = set()
    failures: dict[str, str] = {}
    unseen = set(wanted["note_id"].to_pylist())
    changed: dict[str, dict[str, Any]] = {}
    for batch in _notes_as_planned(run, wanted, changed):
        unseen.difference_update(batch["note_id"].to_pylist())
        unreadable = batch["note_id"].filter(batch["text"].is_null()).to_pylist()
        failures |= dict.fromkeys(unreadable, "its HTML or RTF cannot be read")
        readable = batch.filter(batch["text"].is_valid()) if unreadable else batch
        for notes, annotations in annotate_each(annotator, readable, failures.__setitem__):
            for table, rows in result_rows(notes, annotations, written_labels).items():
                transaction.insert_table(generations.partition(table, generation.generation), rows)
                written[table] += len(rows)
        refuse_too_many_failures(failures, plan)
    failures |= dict.fromkeys(unseen, "changed or left the source during the run")
    refuse_too_many_failures(failures, plan)
    if unseen:
        publication.outdate_changed_notes(transaction, [changed.get(each, {"note_id": each}) for each in unseen])
    if failures:
        rows = [
            {"generation": generation.generation, "note_id": i, "reason": r, "failed": True}
            for i, r in failures.items()
        ]
        transaction.insert_table(Identifier("msc_data", "skipped_notes"), pa.Table.from_pylist(rows))
    return {**written, "failed": len(failures)}


def _notes_as_planned(run: Run, wanted: pa.Table, changed: dict[str, dict[str, Any]]) -> Iterator[pa.RecordBatch]:
    """Leaves out each note that has changed since the plan, since only what the plan saw has been checked.

    Puts the present fingerprint of each such note in `changed`.
    """
    planned = set(_fingerprints(wanted))
    with run.open_source() as source:
        for table in wanted["source_table"].unique().to_pylist():
            note_ids = wanted.filter(pc.field("source_table") == table)["note_id"].to_pylist()
            for batch in source.notes_by_id(table, note_ids):
                as_planned = pa.array([each in planned for each in _fingerprints(batch)], pa.bool_())
                for note in batch.select(_FINGERPRINT).filter(pc.invert(as_planned)).to_pylist():
                    changed[note["note_id"]] = note
                yield batch.filter(as_planned)


def _fingerprints(notes: pa.Table | pa.RecordBatch) -> Iterator[tuple[object, ...]]:
    return zip(*(notes[name].to_pylist() for name in _FINGERPRINT), strict=True)
