"""The real DAGs by corpus size, and the viewer and BI queries on the last: `python -m benchmarks.scale [NOTES]...`."""

import sys

from benchmarks.results_speed import time_results
from benchmarks.timed_stack import TimedStack, Timing, timed_stack

DAILY_NOTES = 1000
STORED_BYTES = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
                  WHERE relnamespace = 'msc_data'::regnamespace AND relkind = 'r'"""
CORRECTION = "INSERT INTO msc.term_corrections (wording, code) VALUES ('diverticulosis', 'K57.30') RETURNING code"


def report(notes: int, work: str, timing: Timing) -> None:
    memory = f"{timing.peak_bytes / 1e9:.2f} GB"
    print(f"| {notes:,} | {work} | {timing.seconds:.0f} s | {memory} | {timing.by_step()} |", flush=True)


def measure(stack: TimedStack, notes: int) -> None:
    print(f"| {notes:,} | `msc load` | {stack.load(notes):.0f} s | | |", flush=True)
    for kind in ("colorer", "sections"):
        report(notes, f"`msc_train_{kind}`", stack.train(kind))
    stack.approve_models()
    stack.settle()
    report(notes, "`msc_annotate`", stack.run("msc_annotate"))
    segments = stack.value("SELECT sum(segments) FROM msc_data.chapter_counts")
    stored, text = stack.value(STORED_BYTES), stack.value("SELECT sum(octet_length(text)) FROM msc.colored_notes")
    a_note = f"{stored / notes:,.0f} bytes and {segments / notes:.1f} segments a note"
    print(f"| {notes:,} | Stored | | | {stored / text:.2f} times the text: {a_note} |", flush=True)
    stack.load(DAILY_NOTES, first_id=notes + 1)
    report(notes, f"`msc_annotate`, {DAILY_NOTES:,} new notes", stack.run("msc_annotate"))
    stack.value(CORRECTION)
    timing = stack.run("msc_annotate")
    written = stack.value("SELECT notes_written FROM msc.runs ORDER BY started_at DESC LIMIT 1")
    report(notes, f"`msc_annotate`, a term correction in {written:,} notes", timing)


def main(*sizes: int) -> None:
    sizes = sizes or (20_000, 200_000)
    print("| Notes | Work | Time | Largest task | Seconds by step |\n|---|---|---|---|---|")
    for notes in sizes:
        with timed_stack() as stack:
            measure(stack, notes)
            if notes == sizes[-1]:
                print()
                time_results(stack.servers.home.access())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
