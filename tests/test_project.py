"""The manual's examples, the layers, and the wheel."""

import doctest
import re
import shlex
import subprocess
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from fairviz.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```(python|console)\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def python(code, folder=ROOT):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in examples(page):
        if language == "python":
            exec(text, names)
        else:
            assert [run(shlex.split(line)[1:]) for line in text.splitlines()] == [0] * len(text.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "module",
    [
        "estimators.adjuster",
        "estimators.blind",
        "estimators.exploring",
        "estimators.regressor",
        "estimators.scorer",
        "evaluation.result",
        "evaluation.gap",
    ],
)
def test_docstring_examples(module):
    result = doctest.testmod(import_module(f"fairviz.{module}"))
    assert result.attempted and not result.failed


def test_imports_point_one_way():
    assert "0 broken" in python("from importlinter.cli import lint_imports; lint_imports(no_cache=True)")


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from fairviz import *", {"streamlit", "plotly"}),
        ("import fairviz.cli", {"numpy", "streamlit"}),
        (
            "from streamlit.testing.v1 import AppTest; AppTest.from_file('app.py', default_timeout=60).run()",
            {"sklearn", "scipy", "pydantic", "xlsxwriter", "chardet"},
        ),
    ],
)
def test_slow_imports_wait_until_needed(code, unwanted):
    assert not unwanted & set(python(f"import sys\n{code}\nprint(*sys.modules)").split())


def test_the_wheel_runs_from_another_folder(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path)
    code = """
from streamlit.testing.v1 import AppTest
from fairviz.system.storage import SITE
app = AppTest.from_file(SITE / "app.py", default_timeout=60).run()
app.selectbox(key="data").set_value("acs2012").run()
print(SITE, len(app.error), len(app.subheader), (SITE / ".streamlit" / "config.toml").exists())
"""
    assert python(code, tmp_path).strip() == f"{tmp_path / 'fairviz' / 'site'} 0 2 True"
