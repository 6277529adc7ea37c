"""What `msc check` says of a source: its tables, counts and categories, from a bounded sample and without any text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.icd.codes import UNMAPPED, chapter_of, normalize_code
from msc_lib.icd.leading_zeros import refuse_lost_zeros
from msc_lib.sources.contract import as_diagnoses, as_notes, role_of
from msc_lib.sources.database_source import DatabaseSource
from msc_lib.sources.file_source import FileSource, refuse_repeats
from msc_lib.sources.layouts import LOADED_SCHEMA, SITE
from msc_lib.sources.markup import formats_of
from msc_lib.sources.site_names import SETTING, Match
from msc_lib.sources.source import NO_NOTES, NOTES, skip_reasons
from msc_lib.sources.split_notes import join_lines

_MOST_ROWS = {"notes": 20_000, "diagnoses": 1_000_000}
_MOST_LISTED = 15
_LONGEST_NAME = 80
_UNCONVERTED = NOTES.remove(NOTES.get_field_index("converted"))
Line = tuple[str, str]  # a label, and what was found


@dataclass(frozen=True)
class _Sample:
    place: str
    match: Match
    parts: Iterable[pa.Table]  # under the names of their roles
    estimated_rows: int = 0


def survey_database(source: DatabaseSource) -> Iterator[Line]:
    return _survey(
        [
            _Sample(str(each), each.match, source.some_rows(each, most) if most else (), each.estimated_rows)
            for each in source.tables.all
            for most in [_MOST_ROWS.get(each.table.holds)]
        ],
        NO_NOTES,
    )


def survey_files(source: FileSource) -> Iterator[Line]:
    samples = []
    for table in dict.fromkeys(file.table for file in source.files):
        files = [file for file in source.files if file.table is table]
        place = str(files[0].path) + (f" and {len(files) - 1:,} more" if files[1:] else "")
        most = _MOST_ROWS.get(table.holds)
        samples.append(_Sample(place, files[0].match, source.first_rows(files, most) if most else ()))
    return _survey(samples, source.no_notes_message())


def _survey(samples: Sequence[_Sample], no_notes: str) -> Iterator[Line]:
    """Yields what it finds, up to the first fault that would stop a run."""
    yield "Layout", samples[0].match.table.layout
    notes = [_UNCONVERTED.empty_table()]
    billed: list[pa.Table] = []
    all_billing_read = True
    for sample in sorted(samples, key=lambda each: ("notes", "diagnoses", "concepts").index(each.match.table.holds)):
        table = sample.match.table
        if table.holds == "concepts":
            yield "Concepts", sample.place
            continue
        parts = list(sample.parts)
        count = sum(map(len, parts))
        # `msc load` has applied the mapping, and has created its tables whether or not it had files for them.
        if (is_loaded := sample.place == table.place and table.schema == LOADED_SCHEMA) and not count:
            continue
        is_whole = max(count + 1, sample.estimated_rows) <= _MOST_ROWS[table.holds]
        size = f"about {sample.estimated_rows:,}" if sample.estimated_rows > count else f"at least {count:,}"
        yield (
            table.holds.title(),
            f"{sample.place}: "
            + (f"{count:,} rows" if is_whole else f"{size} rows. The figures below are of {count:,} of them"),
        )
        if not is_loaded:
            yield from _columns(sample.match)
        if parts and table.holds == "notes":
            yield from _notes(sample, parts, notes)
        elif parts:
            yield from _diagnoses(sample, parts, billed, is_whole)
            all_billing_read &= is_whole
    if not len(found := pa.concat_tables(notes)):
        raise MscError(no_notes)
    yield "Billing", _billing(found, billed, all_billing_read)


def _columns(match: Match) -> Iterator[Line]:
    if match.table in SITE:
        named = (each.name if name == each.name else f"{each.name}={name}" for each, name in match.found.items())
        yield "  columns", ", ".join(named)
    if absent := [each.name for each in match.table.columns if each.role and each not in match.found]:
        others = f". Not used: {', '.join(match.unused[:40])}" if match.unused and match.table in SITE else ""
        yield "  not there", ", ".join(absent) + others


def _notes(sample: _Sample, parts: list[pa.Table], found: list[pa.Table]) -> Iterator[Line]:
    table = sample.match.table
    if sample.match.is_split:
        parts = list(join_lines(parts, sample.place))
    notes = pa.Table.from_batches(batch for rows in parts for batch in as_notes(table, rows, _UNCONVERTED))
    refuse_repeats(notes["note_id"], sample.place)
    found.append(notes)
    counts = (pc.count_distinct(notes[name]).as_py() for name in ("patient_id", "encounter_id"))
    yield "  notes", "{:,}, of {:,} patients and {:,} encounters".format(len(notes), *counts)
    yield "  categories", _tally([notes["category"]])
    yield (
        "  formats",
        _tally(formats_of(*(role_of(table, rows, each) for each in ("text", "format"))) for rows in parts),
    )
    if len(reasons := skip_reasons(notes).drop_null()):
        yield "  left out", _tally([reasons])
    if len(reasons) == len(notes):
        raise MscError(f"No note in {sample.place} can be used. Check which columns hold the patient and the text.")


def _diagnoses(sample: _Sample, parts: list[pa.Table], billed: list[pa.Table], is_whole: bool) -> Iterator[Line]:
    table = sample.match.table
    rows = pa.Table.from_batches(as_diagnoses(table, each) for each in parts)
    systems = pa.chunked_array(role_of(table, each, "code_system") for each in parts)
    rows = rows.append_column("system", systems).filter(pc.field("code").is_valid())
    codes = rows.group_by(["code", "icd_version", "system"]).aggregate([([], "count_all")]).to_pylist()
    well_formed: Counter[str] = Counter()
    others: Counter[str] = Counter()
    for each in codes:
        if each["icd_version"] and chapter_of(each["code"], each["icd_version"]) != UNMAPPED:
            well_formed[f"ICD-{each['icd_version']}"] += each["count_all"]
        else:
            others[each["system"] or ""] += each["count_all"]
    share = well_formed.total() / max(len(rows), 1)
    yield "  codes", f"{share:.1%} are well-formed ICD codes: {_listed(well_formed) or 'none'}"
    if others:
        yield "  the rest", f"by code system: {_listed(others)}"
    if is_whole:
        refuse_lost_zeros({normalize_code(each["code"]) for each in codes if each["icd_version"] == 9}, sample.place)
    billed.append(rows.filter(pc.field("icd_version").is_valid()).select(["source", "encounter_id"]))


def _billing(notes: pa.Table, billed: list[pa.Table], all_read: bool) -> str:
    keys = ["source", "encounter_id"]
    encounters = notes.select(keys).drop_null().group_by(keys).aggregate([])
    if not sum(map(len, billed)) or not len(encounters):
        lacking = "ICD codes" if len(encounters) else "encounters"
        return f"none, as there are no {lacking}. Notes can be annotated; colorer training will skip itself"
    matched = len(encounters.join(pa.concat_tables(billed), keys, join_type="left semi"))
    if all_read and not matched:
        raise MscError(
            "No encounter of the notes has a diagnosis. Check that both tables hold the same kind of id, with the same "
            f"leading zeros. In {SETTING}, diagnoses.encounter_id=NAME names another column for the diagnoses."
        )
    return f"{'' if all_read else 'at least '}{matched / len(encounters):.1%} of these notes' encounters have diagnoses"


def _tally(columns: Iterable[pa.Array | pa.ChunkedArray]) -> str:
    return _listed(Counter(value for column in columns for value in column.to_pylist()))


def _listed(counts: Counter[str]) -> str:
    """A long value is not shown: where the wrong column is mapped, it may be a note."""
    shown = [(name, n) for name, n in counts.most_common() if len(name) <= _LONGEST_NAME and name.isprintable()]
    listed = [f"{name or '(none)'} {n:,}" for name, n in shown[:_MOST_LISTED]]
    return ", ".join(listed + [f"{len(counts) - len(listed):,} others"] * (len(counts) > len(listed)))
