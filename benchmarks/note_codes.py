"""How right a note's codes and chapters are, with and without the billing stage, by score.py on `dev`.

python -m benchmarks.note_codes [CORPUS...]
"""

import runpy
import sys
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.coloring_quality import CORPORA, LONG_NOTES, annotate
from benchmarks.corpus import write_corpus
from benchmarks.texts import corpora_folder
from benchmarks.trained import train_model
from msc_lib.annotator import Annotator, builtin_models
from msc_lib.models.files import Model

LONG = "long"
FIGURES = {"Code F1": "note_code_f1", "Category F1": "note_category_f1", "Chapter F1": "chapter_f1"}


def train(name: str) -> Model:
    if name != LONG:
        return train_model("colorer", corpora_folder() / name / "train", refit=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(Path(scratch, LONG), LONG_NOTES)
        return train_model("colorer", Path(scratch, LONG), refit=True)


def main() -> None:
    corpora, names = corpora_folder(), [*CORPORA, LONG]
    if unknown := set(sys.argv[1:]) - set(names):
        sys.exit(f"There is no corpus {unknown.pop()!r}. They are {', '.join(names)}.")
    score = runpy.run_path(str(corpora.parent / "score.py"))["score"]
    print(f"| Trained on | Scored on | {' | '.join(FIGURES)} |\n|{'---|' * (2 + len(FIGURES))}")
    for name in sys.argv[1:] or names:
        with threadpool_limits(1):
            model = train(name)
        without = Model({key: value for key, value in model.config.items() if key != "billing"}, model.tensors)
        annotators = [Annotator.from_models(builtin_models() | {"colorer": each}) for each in (model, without)]
        for scored in CORPORA[:2] if name == LONG else [name]:
            ours, plain = (score(corpora / scored / "dev", annotate(each, corpora / scored)[0]) for each in annotators)
            cells = (f"{ours[each]:.3f} ({plain[each]:.3f})" if each in ours else "" for each in FIGURES.values())
            print(f"| {name} | {scored} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
