"""Section models trained through the steps, on synthetic notes."""

import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from msc_lib.models.files import Model
from msc_lib.sections.params import SectionParams
from msc_lib.sources.file_source import FileSource
from msc_lib.steps.sections.find_sections import find_sections
from msc_lib.steps.sections.label_by_header import label_by_header
from msc_lib.steps.sections.train import train
from msc_lib.steps.training.extraction import extract_notes
from msc_lib.store.object_store import FolderStore
from msc_lib.store.workspace import Workspace
from msc_lib.synthetic.folder import write_folder


def extracted(folder: Path, corrections: Mapping[str, str] | None = None, notes: int = 150) -> Workspace:
    write_folder(folder / "notes", notes)
    work = Workspace(FolderStore(folder), "work")
    extract_notes(FileSource([folder / "notes"]), work, "sections", corrections=dict(corrections or {}))
    return work


def trained(work: Workspace, params: SectionParams) -> Model:
    for step in (find_sections, label_by_header, train):
        step(work, params)
    return work.read_model()


@cache
def default_model() -> Model:
    with tempfile.TemporaryDirectory() as folder:
        return trained(extracted(Path(folder)), SectionParams())
