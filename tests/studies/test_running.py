import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC

import pytest
from streamlit.testing.v1 import AppTest

from fairviz.errors import InputError
from fairviz.studies import cache
from fairviz.studies.runner import Request, run_study, stored_study

pytestmark = pytest.mark.usefixtures("empty_cache")
KEY, QUICK = "classification", Request(quick=True)


def run(key=KEY, workers=1, **options):
    return run_study(key, QUICK, workers=workers, **options)


def same(one, other):
    return one.tables[0].frame.equals(other.tables[0].frame) and one.notes == other.notes


@pytest.mark.parametrize("key", ["three-groups", "rate"])
def test_results_do_not_depend_on_workers(key):
    assert same(run(key), run(key, workers=2, fresh=True))


def test_a_second_run_comes_from_disk_and_says_so():
    assert stored_study(KEY, QUICK) is None
    shares = []
    first = run(progress=lambda share, step: shares.append(share))
    assert shares == [done / 10 for done in range(11)]
    assert not first.from_cache and first.computed_at.tzinfo == UTC
    for again in (run(), stored_study(KEY, QUICK)):
        assert again.from_cache and again.computed_at == first.computed_at and same(again, first)
    assert stored_study(KEY, Request()) is None
    fresh = run(fresh=True)
    assert not fresh.from_cache and fresh.computed_at > first.computed_at


def test_corrupt_files_are_recomputed(empty_cache):
    first = run()
    damages = [
        lambda text: text[:100],
        lambda text: text.replace(b'"accuracy": 0.7', b'"accuracy": 0.9'),
        lambda text: b"[]",
        lambda text: b"\xff\x00\xfe",
    ]
    for path, damage in zip(sorted(empty_cache.iterdir()), damages, strict=False):
        path.write_bytes(damage(path.read_bytes()))
        assert stored_study(KEY, QUICK) is None
        assert same(run(), first) and same(stored_study(KEY, QUICK), first)


def test_changed_code_renews_the_cache(monkeypatch, tmp_path):
    run()
    (tmp_path / "calibration.py").write_text("changed = True")
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    monkeypatch.setattr(cache, "code_fingerprint", cache.code_fingerprint.__wrapped__)
    assert stored_study(KEY, QUICK) is None


def test_every_fingerprinted_source_exists():
    assert all(list(cache._PACKAGE.glob(pattern)) for pattern in cache._COMPUTING_SOURCES)


def test_an_unwritable_cache_still_gives_the_result(empty_cache):
    empty_cache.write_text("a file where the folder should be")
    assert len(run().charts) == 1
    assert stored_study(KEY, QUICK) is None


def test_stopping_one_study_keeps_its_work_and_spares_another():
    def stop(share, step):
        if share > 0.25:
            raise TimeoutError

    with ThreadPoolExecutor() as threads:
        stopped = threads.submit(run, workers=2, progress=stop)
        other = threads.submit(run, "three-groups", workers=2)
    assert isinstance(stopped.exception(), TimeoutError)
    assert len(other.result().charts) == 2
    assert stored_study(KEY, QUICK) is None and run().from_cache


def test_a_study_runs_in_a_streamlit_script():
    def page():
        import streamlit as st

        from fairviz.studies.runner import Request, run_study

        st.text(run_study("rate", Request(quick=True), progress=st.progress(0).progress).charts[0].key)

    app = AppTest.from_function(page, default_timeout=60).run()
    assert not app.exception and app.text[0].value == "rate"


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="Unknown study 'table4': choose from table3"):
        run("table4")
    with pytest.raises(InputError, match="workers must be at least 1"):
        run(workers=0)


def test_looking_for_stored_studies_loads_no_scikit_learn():
    script = (
        "import sys; from fairviz.studies import catalogue, runner;"
        "[runner.stored_study(key, runner.Request()) for key in catalogue.STUDIES];"
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
