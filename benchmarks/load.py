"""`msc load` beside psql's `\\copy` of the same files into the same tables: `python -m benchmarks.load [NOTES]`."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import write_corpus
from msc_lib.bundle import bundled
from msc_lib.stack import databases
from msc_lib.stack.access import SOURCE
from msc_lib.stack.home import Home
from msc_lib.stack.programs import program
from msc_lib.stack.stack import Stack

ROUNDS = 3
TABLES = {"discharge.csv": "mimiciv_note.discharge", "diagnoses_icd.csv": "mimiciv_hosp.diagnoses_icd"}


def seconds_to_fill(stack: Stack, command: list[str | Path]) -> float:
    access = stack.home.access()
    databases.drop_database(access, SOURCE)
    stack.create_storage()
    with databases.administer(access) as cursor:
        cursor.execute("CHECKPOINT")
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"MSC_HOME": str(stack.home.path)}, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main(notes: int = 200_000) -> None:
    with TemporaryDirectory() as scratch:
        folder, stack = Path(scratch, "csv"), Stack(Home(Path(scratch, "home")))
        write_corpus(folder, notes)
        megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
        try:
            stack.start_storage()
            psql = [program(stack.home, "psql"), stack.home.access().source_owner_url(), "-X1", "-vON_ERROR_STOP=1"]
            psql += ["-f", bundled("sql") / "source/tables.sql"]
            psql += [f"-c\\copy {table} FROM '{folder / name}' CSV HEADER" for name, table in TABLES.items()]
            load = [Path(sys.executable).with_name("msc"), "load", folder]
            rounds = [(seconds_to_fill(stack, psql), seconds_to_fill(stack, load)) for _ in range(ROUNDS)]
        finally:
            stack.down()
    baseline, ours = map(min, zip(*rounds, strict=True))
    print("| Work | `psql \\copy` | `msc load` | Time, relative |\n|---|---|---|---|")
    print(
        f"| Loading {notes:,} notes ({megabytes:,.0f} MB) | {baseline:.1f} s | {ours:.1f} s | {ours / baseline:.2f}× |"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
