import csv
import gzip
import io
import traceback
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msc_lib.errors import MscError
from msc_lib.sources import csv_rows
from msc_lib.sources.file_source import FileSource
from msc_lib.sources.source import DIAGNOSES, NOTES
from msc_lib.sources.table_files import find_files

HEADER = "ROW_ID,SUBJECT_ID,HADM_ID,CATEGORY,ISERROR,TEXT\n"
MARKER = "zq7marker"
TEXT = f'Fever, 5" scar; {MARKER}\n\n\\.\n\tµg … 😀 '
ROWS = [
    ["ROW_ID", "SUBJECT_ID", "HADM_ID", "CATEGORY", "ISERROR", "TEXT"],
    ["1", "10", "100", "Physician ", "", TEXT],
    ["2", "10", "", "ECG", "1", "NA"],
    ["3", "11", "101", "Nursing", "", ""],
]
EXPECTED = [
    ("mimic3", "1", "10", "100", "Physician", False, TEXT),
    ("mimic3", "2", "10", None, "ECG", True, "NA"),
    ("mimic3", "3", "11", "101", "Nursing", False, None),
]
MIMIC4_HEADER = "note_id,subject_id,hadm_id,note_type,text\n"


def saved(rows=ROWS, **dialect) -> str:
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def put(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def as_rows(batches, schema) -> list[tuple]:
    batches = list(batches)
    assert all(batch.schema == schema for batch in batches)
    return [tuple(row.values()) for batch in batches for row in batch.to_pylist()]


def notes(*paths: Path) -> list[tuple]:
    return [row[:-1] for row in as_rows(FileSource(paths).notes(), NOTES)]


def codes(folder: Path, *cells: str) -> list[str]:
    put(folder / "DIAGNOSES_ICD.csv", saved([["HADM_ID", "ICD9_CODE"], *([1, cell] for cell in cells)]))
    return [row[2] for row in as_rows(FileSource([folder]).diagnoses(), DIAGNOSES)]


SAVED_DIFFERENTLY = {
    "clean": saved(),
    "BOM and CRLF": "\ufeff" + saved(lineterminator="\r\n"),
    "CR": saved(lineterminator="\r"),
    "no last line break": saved().rstrip("\n"),
    "semicolons": "sep=;\n" + saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "lower case": saved([[name.lower() for name in ROWS[0]], *ROWS[1:]]),
    "title and empty rows": 'Export of "notes",,\n\n' + saved([*ROWS[:2], [""] * 6, [], [" "], *ROWS[2:], [""] * 9]),
    "other order": saved([row[::-1] for row in ROWS]),
    "empty last columns": saved([[*row, "", ""] for row in ROWS]),
    "pandas": saved([[index or "", *row] for index, row in enumerate(ROWS)]).replace(",100,", ",100.0,"),
    "R": saved([*ROWS[:2], ["2", "1e+01", "NA", "ECG", "TRUE", "NA"], ["3", "1.1e1", "101", "Nursing", "FALSE", ""]]),
    "NULL": saved().replace("10,,ECG", "10,NULL,ECG"),
}


@pytest.mark.parametrize("form", SAVED_DIFFERENTLY)
def test_files_as_people_save_them_give_the_clean_result(tmp_path, form):
    put(tmp_path / "NoteEvents.CSV", SAVED_DIFFERENTLY[form])
    assert notes(tmp_path) == EXPECTED


DAMAGED = {
    "no header line": saved().encode("utf-16"),
    "line 5: not UTF-8": saved().replace("…", "").replace("😀", "").encode("cp1252"),
    "line 2: the row that starts here does not end": saved()[: saved().index("µg")],
    "line 2: a quote stands inside": saved(doublequote=False, escapechar="\\"),
    "line 3: a quote stands inside": HEADER + f'1,1,1,ECG,,"{MARKER}\n2,1,1,ECG,,"next"\n3,1,1,ECG,,"\n',
    "row 2: 7 fields": HEADER + f"1,1,1,ECG,,fine\n2,1,1,ECG,,fever, {MARKER}\n",
    "row 4: row_id is not a plain whole number": saved() + f"{MARKER},,,,,\n",
    "row 1: hadm_id is not a plain whole number": saved().replace(",100,", ",1.00E+02,"),
    "row 4: subject_id is blank": saved() + f"12,,,,,{MARKER}\n",
    "row 2: iserror is neither": saved().replace("ECG,1", "ECG,7"),
    "column with no name": HEADER.strip() + f",\n1,1,1,ECG,,fever,{MARKER}\n",
    "two columns named text": saved([[*row, row[-1]] for row in ROWS]),
    "has no column text": saved([row[:-1] for row in ROWS]),
    "where Excel cuts a cell": saved([*ROWS, [4, 1, 1, "ECG", "", MARKER.ljust(32_767, "é")]]),
    "note id 2 occurs more than once": saved([*ROWS, ROWS[2]]),
    "row 4: the header again": saved() + saved(),
    "in place of their line breaks": HEADER.replace(",", "\t") + f"1\t1\t\\N\tECG\t\\N\tPLAN:\\n{MARKER}\n",
    "row 1: 1 fields.*in psql": HEADER.replace(",", " | ") + f"---+---+---\n 1 | 1 | 1 | ECG | | {MARKER}\n(1 row)\n",
    "end in .gz if it is gzipped": gzip.compress(saved().encode(), mtime=0),
    "no notes": HEADER,
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_file_is_refused_with_its_cause_and_no_text(tmp_path, cause):
    put(tmp_path / "NOTEEVENTS.csv", DAMAGED[cause])
    with pytest.raises(MscError, match=cause) as raised:
        notes(tmp_path)
    assert MARKER not in "".join(traceback.format_exception(raised.value))


def test_a_long_note_is_read_whole_and_clears_one_of_excels_length(tmp_path):
    texts = ["x" * 32_767, 'a "long" line\n' * 400_000, "last"]
    put(tmp_path / "NOTEEVENTS.csv", saved([ROWS[0], *([i, 1, 1, "ECG", "", text] for i, text in enumerate(texts))]))
    assert [row[-1] for row in notes(tmp_path)] == texts


def test_a_backslash_and_an_n_are_text_in_a_file_that_has_line_breaks(tmp_path):
    texts = [r"C:\notes", r"C:\new", "two\nlines"]
    put(tmp_path / "NOTEEVENTS.csv", saved([ROWS[0], *([i, 1, 1, "ECG", "", text] for i, text in enumerate(texts))]))
    assert [row[-1] for row in notes(tmp_path)] == texts


def test_times_are_read_as_psql_pandas_r_and_bigquery_write_them(tmp_path):
    endings = [" 08:30:00", " 08:30", " 08:30:00.000000", "T08:30:00", "T08:30:00Z", " 08:30:00 UTC"]
    endings += [" 08:30:00.1234567", "T08:30:00-05:00", " 08:30:00+01"]
    rows = [[*ROWS[0], "CHARTTIME"], *([*ROWS[1], f"2150-01-31{ending}"] for ending in endings)]
    rows.append([*ROWS[1], "2150/01/31 08:30"])
    [file] = find_files([put(tmp_path / "NOTEEVENTS.csv", saved(rows))])
    [table] = file.read()
    assert table["charttime"].to_pylist() == [datetime(2150, 1, 31, 8, 30)] * (len(rows) - 1)


def test_a_long_row_is_not_scanned_again_for_each_block(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "BLOCK_BYTES", 10)  # 200,000 scans of two megabytes would take hours
    put(tmp_path / "NOTEEVENTS.csv", saved([ROWS[0], [1, 1, 1, "ECG", "", '"' * 1_000_000]]))
    assert notes(tmp_path)[0][-1] == '"' * 1_000_000


def test_a_row_without_end_is_refused_before_it_fills_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "BLOCK_BYTES", 100)
    monkeypatch.setattr(csv_rows, "_MAX_ROW_BYTES", 500)
    put(tmp_path / "NOTEEVENTS.csv", HEADER + '1,1,1,ECG,,"' + "x" * 5000 + '"\n')
    with pytest.raises(MscError, match="does not end within 500 bytes"):
        notes(tmp_path)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    texts=st.lists(st.text(st.sampled_from('",\r\n\\ \x00') | st.characters(codec="utf-8"), min_size=1), min_size=1),
    block_bytes=st.integers(1, 200),
)
def test_any_text_comes_back_wherever_the_blocks_end(tmp_path_factory, texts, block_bytes):
    rows = [ROWS[0], *([i, 1, 1, "ECG", "", text] for i, text in enumerate(texts))]
    path = put(tmp_path_factory.mktemp("csv") / "any name.csv", saved(rows, lineterminator="\r\n"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_rows, "BLOCK_BYTES", block_bytes)
        assert [row[-1] for row in notes(path)] == texts


def test_codes_keep_their_zeros(tmp_path):
    cells = ["042", "01882", "1882", "428.0", "4280   ", "v3000", "E849.0", "", "389"]
    assert codes(tmp_path, *cells) == ["042", "01882", "1882", "4280", "4280", "v3000", "E8490", None, "389"]
    assert codes(tmp_path, "4280", "6009", "1882") == ["4280", "6009", "1882"]


@pytest.mark.parametrize("damaged", ["42", "38.9", "4280.0", "389", "7054"])
def test_codes_that_were_stored_as_numbers_are_refused(tmp_path, damaged):
    with pytest.raises(MscError, match="leading zeros are gone"):
        codes(tmp_path, "4019", damaged)


def test_a_file_cut_at_excels_last_row_is_refused(tmp_path):
    put(tmp_path / "DIAGNOSES_ICD.csv", "hadm_id,icd9_code\n" + "1,042\n" * 1_048_575)
    with pytest.raises(MscError, match="where Excel cuts a file off"):
        list(FileSource([tmp_path]).diagnoses())


def test_both_mimics_are_found_and_other_files_are_not(tmp_path):
    put(tmp_path / "NOTEEVENTS.csv.gz", gzip.compress(saved().encode()))
    put(tmp_path / "note/discharge.csv", MIMIC4_HEADER + "1-DS-1,1,2,DS,a\n")
    put(tmp_path / "note/discharge.csv.zip", "PK")
    put(tmp_path / "note/radiology.csv", MIMIC4_HEADER + "1-RR-1,1,,RR,b\n")
    put(tmp_path / "hosp/diagnoses_icd.csv", "hadm_id,icd_code,icd_version\n2,I10    ,10\n2,0389,9\n")
    for other in ("note/discharge_detail.csv", "gold/noteevents.csv", "PROCEDURES_ICD.csv", "D_ICD_DIAGNOSES.csv"):
        put(tmp_path / other, "hadm_id,icd9_code\n9,9604\n")
    assert notes(tmp_path, tmp_path / "NOTEEVENTS.csv.gz") == [
        *EXPECTED,
        ("mimic4", "1-DS-1", "1", "2", "Discharge summary", False, "a"),
        ("mimic4", "1-RR-1", "1", None, "Radiology", False, "b"),
    ]
    assert as_rows(FileSource([tmp_path]).diagnoses(), DIAGNOSES) == [
        ("mimic4", "2", "I10", 10),
        ("mimic4", "2", "0389", 9),
    ]


def test_a_radiology_file_of_another_name_is_known_by_its_note_type(tmp_path):
    assert notes(put(tmp_path / "export.csv", MIMIC4_HEADER + "1-RR-1,1,,RR,b\n"))[0][4] == "Radiology"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": "text"}, "with a name that msc knows"),
        ({"NOTEEVENTS.csv.gz": gzip.compress(saved().encode())[:-20]}, "Check that it is whole"),
        ({"NOTEEVENTS.csv.gz": gzip.compress(saved().encode()), "NOTEEVENTS.csv": saved()}, "its unpacked copy"),
        ({"NOTEEVENTS.csv.gz": saved()}, "ends in .gz only if it is gzipped"),
        ({"NOTEEVENTS.csv": saved(), "radiology.csv.zip": "PK"}, "radiology.csv.zip is named for a table"),
        ({"NOTEEVENTS.csv": saved(), "DIAGNOSES_ICD.xlsx": "PK"}, "DIAGNOSES_ICD.xlsx is named for a table"),
        ({"NOTEEVENTS.csv": saved(), "radiology.csv/radiology.csv": ""}, "radiology.csv is named for a table"),
        ({"discharge.csv": MIMIC4_HEADER + "1,1,1,DS,a\n2,1,1,RR,b\n"}, "type RR, which belong in radiology"),
    ],
)
def test_a_wrong_folder_is_refused(tmp_path, files, cause):
    for name, content in files.items():
        put(tmp_path / name, content)
    with pytest.raises(MscError, match=cause):
        notes(tmp_path)


def test_the_real_demo_has_codes_and_no_notes(corpora):
    source = FileSource([corpora / "mimic3-demo"])
    assert sum(map(len, source.diagnoses())) == 1761
    with pytest.raises(MscError, match="empty in the public demo"):
        list(source.notes())
