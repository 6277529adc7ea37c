"""The baseline's whole training: it reads a folder of benchmarks/corpus.py, trains, tests and stores its weights.

python -m benchmarks.plain_training FOLDER EPOCHS OUT
"""

import random
import sys
from pathlib import Path

import pandas as pd
import torch

from benchmarks.plain_colorer import PlainColorer, plain_tokens
from msc_lib.icd.codes import chapter_of
from msc_lib.text.patients import SPLITS, split_of


def main(folder: Path, epochs: int, out: Path) -> None:
    torch.set_num_threads(1)
    notes, codes = pd.read_csv(folder / "discharge.csv"), pd.read_csv(folder / "diagnoses_icd.csv", dtype=str)
    billed = {(int(row.hadm_id), chapter_of(row.icd_code, int(row.icd_version))) for row in codes.itertuples()}
    targets = torch.tensor([[(each, chapter) in billed for chapter in range(17)] for each in notes["hadm_id"]]).float()
    split = split_of(notes["subject_id"])
    train, validation, test = (notes[split == number] for number in range(len(SPLITS)))

    tokens = [[plain_tokens(text) for text in part["text"]] for part in (train, validation)]
    plain = PlainColorer(sorted({word for note in tokens[0] for word, _, _ in note}))
    training, validating = (
        [(rows, targets[part.index[batch].tolist()]) for batch, rows in plain.batches(each)]
        for part, each in zip((train, validation), tokens, strict=True)
    )
    for _ in range(epochs):
        for rows, wanted in random.sample(training, len(training)):
            plain.train_step(rows, wanted)
        with torch.no_grad():
            print("Validation loss:", float(sum(plain.loss(*each) for each in validating)) / len(validating))

    predicted = torch.tensor([probabilities for probabilities, _ in plain.color(test["text"].tolist())]) >= 0.5
    wanted = targets[test.index.tolist()]
    print("Micro F1:", float(2 * (predicted * wanted).sum() / (predicted.sum() + wanted.sum())))
    torch.save(plain.network.state_dict(), out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
