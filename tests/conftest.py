import os
from pathlib import Path

import pytest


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
