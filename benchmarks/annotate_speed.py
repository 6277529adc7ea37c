"""msc_annotate in Airflow beside the plain pipeline, on one corpus: `python -m benchmarks.annotate_speed [NOTES]`."""

import sys

from benchmarks.plain_pipeline import plain_seconds
from benchmarks.plain_sections import medspacy_python
from benchmarks.texts import corpora_folder
from benchmarks.timed_stack import TimedStack, timed_stack
from benchmarks.trained import train_model


def annotate(stack: TimedStack) -> float:
    stack.settle()
    return stack.run("msc_annotate", force=True).seconds


def main(notes: int = 200_000) -> None:
    medspacy_python()
    with timed_stack() as stack:
        paper = train_model("colorer", corpora_folder() / "pubmed-diseases" / "train", preset="paper", max_epochs=10)
        stack.load(notes)
        stack.train("colorer", training_tokens=3_000_000)  # only annotation is timed here
        stack.train("sections")
        stack.approve_models()
        ours, again = annotate(stack), annotate(stack)
        with stack.on_one_core():
            on_one_core = annotate(stack)
        connections = stack.servers.home.access().connections()
        stack.servers.airflow.stop()
        stack.settle()
        plain = plain_seconds(connections, paper)
    print("| Work | Baseline | msc | Ratio |\n|---|---|---|---|")
    print(f"| `msc_annotate`, {notes:,} notes | {plain:.0f} s | {ours:.1f} s | {plain / ours:.1f}× |")
    print(
        f"\nAll again: {again:.1f} s. With every service on one core: {on_one_core:.1f} s, {on_one_core / again:.2f}×."
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
