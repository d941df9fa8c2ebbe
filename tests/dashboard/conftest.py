import pytest
from streamlit.testing.v1 import AppTest

from fairviz.analysis.workspace import Workspace
from fairviz.storage import SITE
from fairviz.ui import state


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr(state, "SHARED", Workspace())
    return AppTest.from_file(SITE / "app.py", default_timeout=120)
