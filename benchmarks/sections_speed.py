"""Finding and labeling sections, beside medspaCy's sectionizer, in CPU time on one core."""

import time
from collections.abc import Sequence

from benchmarks.plain_sections import sectionizer
from benchmarks.texts import corpora_folder, corpus_texts, varied_texts
from benchmarks.trained import train_model
from msc_lib.sections.labeler import Labeler
from msc_lib.sections.serving import open_labeler
from msc_lib.text.batch import TextBatch

NOTES_IN_BATCH = 1000
ROUNDS = 3


def labeling_seconds(labeler: Labeler, texts: Sequence[str]) -> float:
    """From Python strings. The labeler keeps nothing between batches, so a second round gains nothing."""
    started = time.process_time()
    for first in range(0, len(texts), NOTES_IN_BATCH):
        batch = texts[first : first + NOTES_IN_BATCH]
        labeler.label(TextBatch(batch), [""] * len(batch))
    return time.process_time() - started


def main() -> None:
    mtsamples = corpora_folder() / "mtsamples"
    labeler = open_labeler(train_model("sections", mtsamples / "train"))
    workloads = {"Varied notes of 1.8 kB": list(varied_texts(2000)), "mtsamples, dev": corpus_texts(mtsamples / "dev")}
    print("| Finding and labeling sections | medspaCy, MB/s | msc, MB/s | Ratio |\n|---|---|---|---|")
    with sectionizer() as sectionize:
        for name, texts in workloads.items():
            megabytes = sum(map(len, texts)) / 1e6
            plain = megabytes / min(sectionize(texts)["seconds"] for _ in range(ROUNDS))
            ours = megabytes / min(labeling_seconds(labeler, texts) for _ in range(ROUNDS))
            print(f"| {name} | {plain:.2f} | {ours:.0f} | {ours / plain:.0f}× |")


if __name__ == "__main__":
    main()
