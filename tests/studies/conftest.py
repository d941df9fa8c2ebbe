import numpy as np
import pandas as pd
import pytest

from fairviz.datasets.census_file import census_features


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIZ_DATA_DIR", str(tmp_path))
    return tmp_path / "studies"


@pytest.fixture
def people():
    """Simulated Census records that all pass the paper's filter: 700 in its three groups, and 100 more."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(1, 3, 800) for name in census_features()}, dtype=float)
    frame["RAC1P"] = np.repeat([1.0, 2.0, 6.0, 8.0], [400, 150, 150, 100])
    frame["AGEP"] = random.integers(19, 60, 800) + 15.0 * (frame["RAC1P"] == 1)
    frame["PINCP"] = np.exp(8 + 0.05 * frame["AGEP"] + random.normal(0, 0.3, 800)).round()
    return frame
