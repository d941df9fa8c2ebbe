"""A made-up file of scores, for trying the upload."""

import numpy as np
import pandas as pd


def example_file() -> bytes:
    rows = 4_000
    random = np.random.default_rng(0)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    score = random.normal(np.array([62.0, 55.0, 49.0])[group], np.array([11.0, 9.0, 12.0])[group])
    frame = {
        "id": [f"{number:06d}" for number in range(1, rows + 1)],
        "group": np.array(["Group A", "Group B", "Group C"])[group],
        "region": random.choice(["North", "South"], rows),
        "score": score.round(2),
        "outcome": (score + random.normal(0, 8, rows)).round(1),
        "weight": random.uniform(0.5, 2, rows).round(2),
    }
    from fairviz.tables.export import frame_csv  # loads the Excel writer, which the first screen never needs

    return frame_csv(pd.DataFrame(frame))
