"""Training from notes to a tested model, beside plain PyTorch: the same notes and epochs, in CPU time on one core.

Each is a process of its own, so importing, reading the notes and every step count.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.corpus import write_corpus

NOTES = 20_000  # few enough that msc samples none away
EPOCHS = 3  # the default, for a sample of this size or larger


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, env=os.environ | {"OMP_NUM_THREADS": "1"}, stdout=sys.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def msc_seconds(notes: Path) -> float:
    msc, out = Path(sys.executable).with_name("msc"), notes.with_suffix(".models")
    return cpu_seconds(msc, "train", "colorer", notes, "--out", out, "-p", f"max_epochs={EPOCHS}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(few := Path(scratch, "few"), NOTES // 20)
        write_corpus(notes := Path(scratch, "notes"), NOTES)
        msc_seconds(few)  # compiles the loops, which happens once after an install
        ours = msc_seconds(notes)
        print(f"msc took {ours:.1f} s. The baseline takes minutes.", file=sys.stderr)
        plain = cpu_seconds(sys.executable, "-m", "benchmarks.plain_training", notes, EPOCHS, Path(scratch, "plain"))
    print("| Work | Plain PyTorch | msc | Ratio |\n|---|---|---|---|")
    print(f"| Training, everything included, {NOTES:,} notes | {plain:.0f} s | {ours:.0f} s | {plain / ours:.1f}× |")


if __name__ == "__main__":
    main()
