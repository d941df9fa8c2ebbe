import contextlib
import datetime
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import folktables
import pytest
from folktables.load_acs import _STATE_CODES

from fairviz.datasets import census_download
from fairviz.datasets.census_download import STATES, cached_census, census_url, check_year, download_census
from fairviz.errors import InputError
from tests.datasets.conftest import zipped


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.paths.append(self.path)
        self.send_response(server.status)
        self.send_header("Content-Length", str(len(server.body) + server.missing_bytes))
        self.end_headers()
        step = 1 if server.pause else len(server.body)
        with contextlib.suppress(ConnectionError):
            for start in range(0, len(server.body), step):
                self.wfile.write(server.body[start : start + step])
                time.sleep(server.pause)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def person_csv(full_width):
    return full_width.to_csv(index=False)


@pytest.fixture
def server(person_csv, monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        body = zipped({"psam_p06.csv": person_csv, "README.pdf": b"%PDF"})
        vars(server).update(body=body, status=200, missing_bytes=0, pause=0, paths=[])
        monkeypatch.setenv("FAIRVIZ_CENSUS_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("FAIRVIZ_DATA_DIR", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_download_is_cached(server, full_width, tmp_path):
    assert cached_census("CA", 2018) is None
    shares = []
    frame = download_census("ca", 2018, lambda share, step: shares.append(share))
    assert frame["PINCP"].tolist() == full_width["PINCP"].tolist()
    assert cached_census("CA", 2018).equals(frame)
    assert server.paths == ["/2018/1-Year/csv_pca.zip"]
    assert shares == sorted(shares) and 0 < shares[1] < shares[-1] == 1
    assert [path.name for path in tmp_path.rglob("*.*")] == ["CA-2018.parquet"]


@pytest.mark.parametrize(
    ("year", "member", "column"), [(2014, "ss14pny.csv", "RELP"), (2019, "psam_p36.csv", "RELSHIPP")]
)
def test_each_years_names(server, person_csv, year, member, column):
    server.body = zipped({member: person_csv.replace(",RELP,", f",{column},")})
    assert column in download_census("NY", year)


@pytest.mark.parametrize(
    ("fault", "limits", "message"),
    [
        ({"status": 404}, {}, "may not be released"),
        ({"status": 503}, {}, "HTTP 503"),
        ({"missing_bytes": 10}, {}, "was cut off"),
        ({"body": b"<html>Request Rejected</html>"}, {}, "a web page .* open it as a Census file"),
        ({"body": zipped({"psam_p36.csv": "SEX,PINCP\n1,1\n"})}, {}, "not that state's person file"),
        ({"body": zipped({"psam_p06.csv": "SEX,PINCP\n1,1\n2"})}, {}, "damaged or cut off"),
        ({"pause": 0.5}, {"SILENCE_SECONDS": 0.1}, "silent"),
        ({"pause": 0.01}, {"DEADLINE_SECONDS": 0.1}, "did not finish"),
        ({}, {"MAX_DOWNLOAD_BYTES": 100}, "larger than"),
    ],
)
def test_failures_leave_nothing(server, tmp_path, monkeypatch, fault, limits, message):
    vars(server).update(fault)
    for name, value in limits.items():
        monkeypatch.setattr(census_download, name, value)
    with pytest.raises(InputError, match=message) as error:
        download_census("CA", 2018)
    assert census_url("CA", 2018) in str(error.value)
    assert cached_census("CA", 2018) is None
    assert not list(tmp_path.iterdir())


def test_no_network(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("FAIRVIZ_CENSUS_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(InputError, match=r"no network.*/2018/1-Year/csv_pca\.zip"):
            download_census("CA", 2018)


def test_corrupt_cache_counts_as_absent(server, tmp_path):
    frame = download_census("CA", 2018)
    (path,) = tmp_path.rglob("*.parquet")
    whole = path.read_bytes()
    for damaged in (b"", whole[:-100], whole[:100] + bytes(8) + whole[108:]):
        path.write_bytes(damaged)
        assert cached_census("CA", 2018) is None
    download_census("CA", 2018)
    assert cached_census("CA", 2018).equals(frame)


def test_unwritable_cache_still_works(server, tmp_path):
    (tmp_path / "census").touch()  # blocks the folder even for root, which ignores permissions
    frame = download_census("CA", 2018)
    assert cached_census("CA", 2018).equals(frame)


def test_states_and_addresses(monkeypatch):
    monkeypatch.delenv("FAIRVIZ_CENSUS_URL", raising=False)
    assert set(STATES) == {*folktables.state_list, "DC"}
    assert {code: f"{number:02}" for code, number in census_download._NUMBERS.items()} == _STATE_CODES | {
        "DC": "11"
    }
    assert (
        census_url("CA", 2018)
        == "https://www2.census.gov/programs-surveys/acs/data/pums/2018/1-Year/csv_pca.zip"
    )
    with pytest.raises(InputError, match="two-letter code"):
        census_url("../x", 2018)


@pytest.mark.parametrize(
    ("year", "message"),
    [(2013, "start in 2014"), (2020, "no standard 1-Year"), (datetime.date.today().year, "not released yet")],
)
def test_years_without_a_file(year, message):
    with pytest.raises(InputError, match=message):
        check_year(year)
