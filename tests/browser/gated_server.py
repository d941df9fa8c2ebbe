"""The dashboard, where the paper's boosting stays in training until the file at $GATE exists."""

import os
import time
from pathlib import Path

from fairviz.cli import main
from fairviz.models import training

train = training.train_and_predict


def train_after_the_gate(model, dataset, use_group, weights, seed, progress):
    while model == "paper_boosting" and not Path(os.environ["GATE"]).exists():
        progress(0, "Training the base model")
        time.sleep(0.05)
    return train(model, dataset, use_group, weights, seed, progress)


if __name__ == "__main__":
    training.train_and_predict = train_after_the_gate
    main()
