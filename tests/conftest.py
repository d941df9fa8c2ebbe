import os
from collections import Counter
from pathlib import Path

import pytest

from fairviz.dashboard import workspace


@pytest.fixture(scope="session", autouse=True)
def private_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIRVIZ_DATA_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("FAIRVIZ_TEST_DATA")
    if not folder:
        pytest.skip("FAIRVIZ_TEST_DATA does not name a folder of real tables")
    return Path(folder)


@pytest.fixture
def stage_calls(monkeypatch):
    """Counts the calls that each stage of the cache makes."""
    calls = Counter()

    def counted(name, real):
        def call(*arguments, **options):
            calls[name] += 1
            return real(*arguments, **options)

        return call

    for name in ("load_source", "score_partition", "fit_and_evaluate"):
        monkeypatch.setattr(workspace, name, counted(name, getattr(workspace, name)))
    return calls
