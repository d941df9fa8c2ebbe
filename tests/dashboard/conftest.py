import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from fairviz.dashboard import state
from fairviz.dashboard.workspace import Workspace
from fairviz.system.storage import SITE
from tests.dashboard.steps import click, works


@pytest.fixture
def open_app(monkeypatch):
    """Starts a new visitor's session, from a URL's settings."""
    monkeypatch.setattr(state, "SHARED", Workspace())

    def open_with(**settings):
        app = AppTest.from_file(SITE / "app.py", default_timeout=300)
        app.query_params.update(settings)
        return app

    return open_with


@pytest.fixture
def app(open_app):
    return open_app()


@pytest.fixture
def simulated(open_app):
    return open_app(data="tail_shift")


@pytest.fixture
def download(monkeypatch):
    """Clicks a button, and returns the file that the browser is handed."""
    files, real = [], st.download_button

    def recording(label, content, *arguments, **more):
        files.append(content)
        return real(label, content, *arguments, **more)

    def fetch(app, label):
        files.clear()
        works(click(app, label))
        (content,) = files
        return content.encode() if isinstance(content, str) else content

    monkeypatch.setattr(st, "download_button", recording)
    return fetch
