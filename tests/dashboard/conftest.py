import pytest
from streamlit.testing.v1 import AppTest

from fairviz.dashboard import state
from fairviz.dashboard.workspace import Workspace
from fairviz.system.storage import SITE


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr(state, "SHARED", Workspace())
    return AppTest.from_file(SITE / "app.py", default_timeout=120)
