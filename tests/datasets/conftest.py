import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

NEEDED = ["PWGTP", "AGEP", "COW", "MAR", "RELP", "SCHL", "SEX", "WKHP", "OCCP", "PINCP", "POBP", "RAC1P"]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(scope="session")
def full_width():
    """500 made-up people under all 286 columns of a person file."""
    if folder := os.environ.get("FAIRVIZ_TEST_DATA"):
        header = Path(folder, "pums-person-header-2017.csv").read_text().strip().split(",")
    else:
        header = ["RT", "SERIALNO", *NEEDED, *(f"OTHER{number}" for number in range(272))]
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 10, (500, len(header))), columns=header)
    return frame.assign(
        RT="P",
        SERIALNO="2018HU0000001",
        AGEP=random.integers(90, size=500),
        SEX=random.integers(1, 3, 500),
        PINCP=random.integers(-5_000, 150_000, 500),
        COW=frame["COW"].astype("Int64").mask(frame["COW"] == 9),
    )
