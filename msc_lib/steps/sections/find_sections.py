"""Cuts a sample of the notes into their top-level sections."""

import numpy as np
import pyarrow as pa

from msc_lib.sections.classifier.contexts import Contexts
from msc_lib.sections.finder.lexicon import Lexicon
from msc_lib.sections.finder.outline import find_outline
from msc_lib.sections.params import SectionParams
from msc_lib.sections.presets import preset_named
from msc_lib.sections.result import ABSENT
from msc_lib.sections.table import HeaderTable
from msc_lib.steps.sections.files import SECTIONS, SECTIONS_FOLDER, TABLE_FILE, read_corrections, sample_notes
from msc_lib.store.workspace import Counts, Workspace
from msc_lib.text.batch import TextBatch


def find_sections(work: Workspace, params: SectionParams) -> Counts:
    table = HeaderTable.shipped().corrected(read_corrections(work))
    work.write_json(TABLE_FILE, table.to_json())
    lexicon = Lexicon(table)
    work.remove(SECTIONS_FOLDER)
    note_count = section_count = 0
    megabytes = params.sample_megabytes or preset_named(params.preset).sample_megabytes
    for part, notes in enumerate(sample_notes(work, int(1e6 * megabytes))):
        sections = _headed_sections(notes, lexicon)
        work.write_table(f"{SECTIONS_FOLDER}/{part:05}.parquet", sections)
        note_count, section_count = note_count + len(notes), section_count + len(sections)
    return {"notes": note_count, "sections": section_count}


def _headed_sections(notes: pa.Table, lexicon: Lexicon) -> pa.Table:
    batch = TextBatch(notes["text"].to_pylist())
    outline = find_outline(batch, lexicon)
    rows = np.flatnonzero((outline.sections["parent"] == ABSENT) & (outline.header != ABSENT))
    contexts = Contexts.of(outline, notes["category"].to_pylist(), rows)
    text = "".join(batch.texts)
    columns = [
        notes["split"].take(outline.sections["note"][rows]),
        contexts.categories,
        [outline.headers[index] for index in outline.header[rows]],
        [text[start:end] for start, end in zip(contexts.start, contexts.end, strict=True)],
        contexts.before,
        contexts.after,
    ]
    return pa.table(columns, schema=SECTIONS)
