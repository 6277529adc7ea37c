"""Copies the notes to train on out of the source, and ends the run if nothing has changed since an earlier one."""

from dataclasses import asdict

import pyarrow as pa

from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.icd.codes import chapter_of
from msc_lib.results import runs, site
from msc_lib.sources.database_source import open_source
from msc_lib.steps import extracted
from msc_lib.steps.params import GateParams, SubsetParams
from msc_lib.steps.pipelines import MODEL_PARAMS
from msc_lib.steps.run import Run
from msc_lib.steps.training.extraction import extract_notes
from msc_lib.store import registry
from msc_lib.store.workspace import Counts

LINEAGE_FILE = "lineage.json"


def extract(run: Run) -> Counts:
    subset = run.params(SubsetParams)
    with run.results.transaction() as transaction:
        corrections = site.header_corrections(transaction)
        spans = site.evidence_spans(transaction) if run.kind == "colorer" else []
    with open_source(run.connections, run.schemas) as source:
        source.select(subset.categories, subset.patients)
        extraction = extract_notes(source, run.work, run.kind, corrections)
    if spans:
        rows = [(*span[:3], max(chapter_of(span.icd_code, span.icd_version), NO_CHAPTER)) for span in spans]
        run.work.write_table(extracted.EVIDENCE_FILE, pa.table(list(zip(*rows, strict=True)), extracted.EVIDENCE))

    lineage = extraction.lineage(run.kind, asdict(subset) | asdict(run.params(MODEL_PARAMS[run.kind])))
    run.work.write_json(LINEAGE_FILE, asdict(lineage))
    with run.results.transaction() as transaction:
        runs.set_note_counts(transaction, run.key, extraction.notes, sum(extraction.left_out.values()))
        twin = registry.version_with_lineage(transaction, lineage)
    if twin and not run.params(GateParams).force:
        return {
            "skipped": f"Data, parameters, corrections and code are unchanged since {twin}. Set force to train anyway."
        }
    return extraction.counts()
