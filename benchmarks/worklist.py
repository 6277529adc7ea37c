"""Hides one billed code in each admission, and counts how often the coder's worklist suggests it.

python -m benchmarks.worklist [FOLDER]    # by default codiesp-en/dev; the built-in models read the notes
"""

import random
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import pyarrow as pa
from psycopg2.sql import Identifier
from pydantic import SecretStr

from benchmarks.texts import corpora_folder
from msc_lib.postgres.database import Database, results_database
from msc_lib.sources.loading import load_files
from msc_lib.stack.access import Access
from msc_lib.stack.home import Home
from msc_lib.stack.stack import Stack
from msc_lib.steps.local import run_pipeline

DRAWS = 10
FIRST = 3
UNBILLED = """SELECT encounter_id, icd_category FROM msc.admission_problems p
              WHERE present_mentions > 0 AND NOT EXISTS (
                  SELECT FROM msc.admission_codes b
                  WHERE (b.encounter_id, b.origin, left(b.code, 3)) = (p.encounter_id, 'billing', p.icd_category))"""
LISTS = {
    "The worklist": "SELECT encounter_id, icd_category FROM msc.uncoded_problems ORDER BY priority DESC, icd_category",
    "With covered, explained and weak problems left in": f"{UNBILLED} ORDER BY priority DESC, icd_category",
    "The same, by the number of mentions": f"{UNBILLED} ORDER BY present_mentions DESC, icd_category",
}


def measure(access: Access) -> None:
    """The source holds MIMIC-IV's tables, billed in ICD-10."""
    source, results = (
        Database(SecretStr(access.source_owner_url()), "the source"),
        results_database(access.connections()),
    )
    with source.transaction() as transaction:
        query = "SELECT DISTINCT hadm_id, trim(icd_code) AS icd_code, icd_version FROM mimiciv_hosp.diagnoses_icd"
        billing = sorted(transaction.rows(query))
    by_admission = defaultdict(list)
    for row in billing:
        by_admission[str(row.hadm_id)].append(row)

    # For each list, a row for each hidden code: its category, and the admission's suggestions in order.
    trials: dict[str, list[tuple[str, list[str]]]] = {name: [] for name in LISTS}
    for draw in range(DRAWS):
        rng = random.Random(draw)
        hidden = {admission: rng.choice(rows) for admission, rows in by_admission.items()}
        kept = [row._asdict() for row in billing if row != hidden[str(row.hadm_id)]]
        with source.transaction() as transaction:
            transaction.run("TRUNCATE mimiciv_hosp.diagnoses_icd")
            transaction.insert_table(Identifier("mimiciv_hosp", "diagnoses_icd"), pa.Table.from_pylist(kept))
        run_pipeline(access.connections(), "msc_annotate", confirm_removal=True)
        for name, query in LISTS.items():
            suggested = defaultdict(list)
            with results.transaction() as transaction:
                for admission, category in transaction.rows(query):
                    suggested[admission].append(category)
            trials[name] += [(row.icd_code[:3], suggested[admission]) for admission, row in hidden.items()]

    print(
        f"{len(by_admission):,} admissions, {DRAWS} draws. A suggestion is right if it has the hidden code's category."
    )
    print(f"\n| List | In the first {FIRST} | The same, of diseases | Anywhere | Rows an admission |\n|{'---|' * 5}")
    for name, rows in trials.items():
        diseases = [row for row in rows if row[0][0] != "R" and row[0] < "V"]  # no symptom, cause or status
        first, first_of_diseases = (mean(hid in found[:FIRST] for hid, found in each) for each in (rows, diseases))
        anywhere, length = mean(hid in found for hid, found in rows), mean(len(found) for _, found in rows)
        print(f"| {name} | {first:.3f} | {first_of_diseases:.3f} | {anywhere:.3f} | {length:.1f} |")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else corpora_folder() / "codiesp-en" / "dev"
    with TemporaryDirectory(prefix="msc-benchmark-") as scratch:
        stack = Stack(Home(Path(scratch, "home")))
        try:
            stack.start_storage()
            stack.prepare_results()
            load_files(stack.home.access().source_owner_url(), [folder])
            measure(stack.home.access())
        finally:
            stack.down()


if __name__ == "__main__":
    main()
