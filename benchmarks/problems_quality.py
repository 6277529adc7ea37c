"""Problems, their codes and assertions, and passages, on real clinical notes. medspaCy's ConText stands beside us.

python -m benchmarks.problems_quality [MODELS...]   # each is a folder from `msc train`; the built-in models always run
"""

import json
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Any

import msc_lib
from benchmarks.plain_sections import medspacy_python
from benchmarks.texts import corpora_folder

COLUMNS = {
    "clinical-en": (
        "mention_f1",
        "category_f1",
        "assertion_accuracy",
        "assertion_macro_f1",
        "passage_f1",
        "passage_recall",
    ),
    "negex": ("negation_f1", "negation_scored_share"),
}
GOLD_SPANS = {"clinical-en": "mentions.csv", "negex": "negation.csv"}
Records = list[dict[str, Any]]


def by_msc(models: str, notes: dict[str, str]) -> Records:
    annotated = msc_lib.load(models).pipe(notes.values())
    return [
        {
            "note_id": note_id,
            **{name: [each._asdict() for each in getattr(note, name)] for name in ("segments", "passages")},
        }
        for note_id, note in zip(notes, annotated, strict=True)
    ]


def by_medspacy(notes: dict[str, str], gold: dict[str, list[dict[str, str]]]) -> Records:
    spans = [[(int(row["start"]), int(row["end"])) for row in gold[note_id]] for note_id in notes]
    command = [medspacy_python(), "-I", Path(__file__).with_name("plain_context.py")]
    answers = json.loads(
        subprocess.check_output(command, input=json.dumps([*zip(notes.values(), spans, strict=True)]), text=True)
    )
    return [
        {
            "note_id": note_id,
            "segments": [
                {"start": start, "end": end, "chapter": "", "assertion": assertion}
                for (start, end), assertion in zip(offsets, assertions, strict=True)
            ],
        }
        for note_id, offsets, assertions in zip(notes, spans, answers, strict=True)
    ]


def main() -> None:
    corpora = corpora_folder()
    scoring = runpy.run_path(str(corpora.parent / "score.py"))
    rows: dict[str, list[str]] = {}
    for corpus, names in COLUMNS.items():
        folder = corpora / corpus / "dev"
        notes = scoring["read_notes"](folder)
        for models in ("builtin", *sys.argv[1:]):
            figures = scoring["score"](folder, by_msc(models, notes))
            rows.setdefault(models, []).extend(f"{figures[name]:.3f}" for name in names)
        gold = scoring["by_note"](folder / "gold" / GOLD_SPANS[corpus])
        figures = scoring["score"](folder, by_medspacy(notes, gold), check=False)
        cells = (f"{figures[name]:.3f}" if name.startswith(("assertion", "negation")) else "" for name in names)
        rows.setdefault("medspaCy's ConText, given the gold spans", []).extend(cells)
    titles = ["Models", *(name for names in COLUMNS.values() for name in names)]
    print(f"| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
    for title, cells in rows.items():
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
