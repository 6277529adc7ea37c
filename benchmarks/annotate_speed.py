"""msc_annotate in Airflow beside the plain pipeline and its floor: `python -m benchmarks.annotate_speed [NOTES]`."""

import sys

from benchmarks.copy_floor import floor_seconds
from benchmarks.plain_pipeline import plain_seconds
from benchmarks.plain_sections import medspacy_python
from benchmarks.texts import corpora_folder
from benchmarks.timed_stack import timed_stack
from benchmarks.trained import train_model

TRAINING_NOTES = 10_000  # only annotation is timed here


def main(notes: int = 200_000) -> None:
    medspacy_python()
    with timed_stack() as stack:
        paper = train_model("colorer", corpora_folder() / "pubmed-diseases" / "train", preset="paper", max_epochs=10)
        stack.load(min(notes, TRAINING_NOTES))
        stack.train("colorer")
        stack.train("sections")
        stack.approve_models()
        if notes > TRAINING_NOTES:
            stack.load(notes - TRAINING_NOTES, first_id=TRAINING_NOTES + 1)
        stack.settle()
        ours = stack.run("msc_annotate")
        stack.servers.airflow.stop()
        floor = floor_seconds(stack)
        stack.settle()
        plain = plain_seconds(stack.servers.home.access().connections(), paper)
    work = f"`msc_annotate`, {notes:,} notes"
    print("| Work | Baseline | msc | Ratio |\n|---|---|---|---|")
    print(f"| {work} | {plain:.0f} s | {ours.seconds:.1f} s | {plain / ours.seconds:.1f}× |")
    print(f"| {work}, beside its floor | {floor:.1f} s | {ours.seconds:.1f} s | {ours.seconds / floor:.1f}× as long |")
    print(f"\nSeconds by step: {ours.by_step()}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
