"""Tables that are legal but degenerate."""

import numpy as np
import pandas as pd

HOSTILE_LABELS = [
    "![x](http://127.0.0.1:9/x.png)",
    "</script><img src=x onerror=document.title='hit'>",
    "=1+1 :smile: **b**",
]


def plain(labels=("a", "b", "c")):
    random = np.random.default_rng(0)
    codes = np.arange(600) % len(labels)
    score = random.normal(size=600) + codes
    return pd.DataFrame(
        {
            "score": score,
            "group": np.array(labels)[codes],
            "outcome": score + random.normal(size=600),
            "weight": 1.0,
        }
    )


def tables():
    table, row = plain(), np.arange(600)
    return {
        "identical groups": table.assign(
            score=row // 3 % 2, split=np.where(row < 300, "calibration", "test")
        ),
        "constant scores": table.assign(score=3.0),
        "constant in each group": table.assign(score=row % 3),
        "constant outcome": table.assign(outcome=2.0),
        "perfect scores": table.assign(outcome=table.score),
        "one class": table.assign(score=row / 600, outcome=0),
        "a group of one": table.assign(group=table.group.where(row > 0, "alone")),
        "a group with no test rows": table.assign(
            split=np.where((row < 300) | (row % 3 == 0), "calibration", "test")
        ),
        "an outlier": table.assign(score=table.score.where(row > 5, 1e12)),
        "tiny scores": table.assign(score=table.score * 1e-9, outcome=table.outcome * 1e-9),
        "zero weights": table.assign(weight=np.where(row % 3 == 0, 0, row % 4)),
        "no outcomes": table.drop(columns="outcome"),
        "hostile labels": plain(HOSTILE_LABELS),
    }
