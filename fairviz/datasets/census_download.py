"""Fetching a state's 1-Year person file from the Census Bureau, and keeping a small copy."""

import datetime
import io
import os
import threading
import time
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from cachetools import LRUCache

from fairviz.datasets.census_file import is_person_table, read_census_file
from fairviz.errors import InputError
from fairviz.system.progress import Progress, silent
from fairviz.system.storage import atomic_path, cache_folder

STATES = {
    "AL": "Alabama", "AK": "Alaska", "AZ": "Arizona", "AR": "Arkansas", "CA": "California",
    "CO": "Colorado", "CT": "Connecticut", "DE": "Delaware", "DC": "District of Columbia",
    "FL": "Florida", "GA": "Georgia",
    "HI": "Hawaii", "ID": "Idaho", "IL": "Illinois", "IN": "Indiana", "IA": "Iowa", "KS": "Kansas",
    "KY": "Kentucky", "LA": "Louisiana", "ME": "Maine", "MD": "Maryland", "MA": "Massachusetts",
    "MI": "Michigan", "MN": "Minnesota", "MS": "Mississippi", "MO": "Missouri", "MT": "Montana",
    "NE": "Nebraska", "NV": "Nevada", "NH": "New Hampshire", "NJ": "New Jersey", "NM": "New Mexico",
    "NY": "New York", "NC": "North Carolina", "ND": "North Dakota", "OH": "Ohio", "OK": "Oklahoma",
    "OR": "Oregon", "PA": "Pennsylvania", "PR": "Puerto Rico", "RI": "Rhode Island", "SC": "South Carolina",
    "SD": "South Dakota", "TN": "Tennessee", "TX": "Texas", "UT": "Utah", "VT": "Vermont", "VA": "Virginia",
    "WA": "Washington", "WV": "West Virginia", "WI": "Wisconsin", "WY": "Wyoming",
}  # fmt: skip
# FIPS numbers follow the names' alphabetical order, with gaps once kept for territories.
_FIPS = (number for number in range(1, 57) if number not in (3, 7, 14, 43, 52))
_NUMBERS = dict(zip(sorted(STATES.keys() - {"PR"}, key=STATES.__getitem__), _FIPS, strict=True)) | {"PR": 72}
FIRST_YEAR = 2014
SILENCE_SECONDS = 20.0
DEADLINE_SECONDS = 30 * 60.0
MAX_DOWNLOAD_BYTES = 500 * 10**6
_BASE_URL = "https://www2.census.gov/programs-surveys/acs/data/pums"
_YEAR_WITHOUT_RELEASE = 2020
_RELEASE_MONTH = 10  # of the year after the survey
_TRANSFER_SHARE = 0.9  # of the progress bar

# Downloads that the cache folder would not take.
_unsaved: LRUCache[Path, pd.DataFrame] = LRUCache(maxsize=2)
_unsaved_lock = threading.Lock()


def census_years() -> tuple[int, ...]:
    """The years whose standard 1-Year file should be out by today."""
    today = datetime.date.today()
    latest = today.year - (1 if today.month >= _RELEASE_MONTH else 2)
    return tuple(year for year in range(FIRST_YEAR, latest + 1) if year != _YEAR_WITHOUT_RELEASE)


def check_year(year: int) -> None:
    if year < FIRST_YEAR:
        raise InputError(f"Census downloads start in {FIRST_YEAR}, so {year} is too early.")
    if year == _YEAR_WITHOUT_RELEASE:
        raise InputError(f"The Census Bureau made no standard 1-Year release for {year}: try 2019 or 2021.")
    if year not in census_years():
        raise InputError(
            f"The 1-Year file for {year} is not released yet: the latest is {census_years()[-1]}."
        )


def census_url(state: str, year: int) -> str:
    base = (os.environ.get("FAIRVIZ_CENSUS_URL") or _BASE_URL).rstrip("/")
    return f"{base}/{year}/1-Year/csv_p{_state_code(state).lower()}.zip"


def cached_census(state: str, year: int) -> pd.DataFrame | None:
    """An earlier download, or None if there is none or it is corrupt."""
    path = _cache_path(state, year)
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            frame = file.read().to_pandas()
    except (OSError, ValueError, pa.ArrowException):
        with _unsaved_lock:
            return _unsaved.get(path)
    return frame if len(frame) and is_person_table(frame.columns) else None


def download_census(state: str, year: int, progress: Progress = silent) -> pd.DataFrame:
    """Download a state's person records. From then on ``cached_census`` has them."""
    check_year(year)
    url = census_url(state, year)
    archive = _fetch(url, progress)
    progress(_TRANSFER_SHARE, "Reading the file")
    if not _has_person_file(archive, state, year):
        raise _failure("The download is cut off, or is not that state's person file", url)
    try:
        frame = read_census_file(archive, "the download")
    except InputError as error:
        raise _failure("The download is damaged or cut off", url) from error
    path = _cache_path(state, year)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as unfinished:
            frame.to_parquet(unfinished, compression="zstd", write_page_checksum=True)
    except (OSError, InputError):
        with _unsaved_lock:
            _unsaved[path] = frame
    progress(1, "Downloaded")
    return frame


def _state_code(state: str) -> str:
    if state.upper() not in STATES:
        raise InputError(f"Cannot download {state!r}: use the two-letter code of a state, DC or PR.")
    return state.upper()


def _cache_path(state: str, year: int) -> Path:
    return cache_folder() / "census" / f"{_state_code(state)}-{year}.parquet"


def _failure(cause: str, url: str) -> InputError:
    return InputError(f"{cause}. Try again, or get {url} yourself and open it as a Census file.")


def _fetch(url: str, progress: Progress) -> bytes:
    """Download into memory, so that no failure can leave a file behind."""
    import requests
    import urllib3

    failure = partial(_failure, url=url)
    deadline, received = time.monotonic() + DEADLINE_SECONDS, io.BytesIO()
    progress(0, "Contacting the Census Bureau")
    try:
        with requests.get(url, stream=True, timeout=SILENCE_SECONDS) as response:
            if response.status_code == requests.codes.not_found:
                raise InputError(f"There is no file at {url} (HTTP 404): it may not be released yet.")
            if response.status_code != requests.codes.ok:
                raise failure(f"The Census Bureau's server answered with HTTP {response.status_code}")
            total, reported = response.raw.length_remaining, -1
            # read1 returns whatever has arrived, so a trickle cannot outlast the deadline.
            while chunk := response.raw.read1(2**20, decode_content=True):
                received.write(chunk)
                if time.monotonic() > deadline:
                    raise failure(f"The download did not finish in {DEADLINE_SECONDS / 60:.0f} minutes")
                if received.tell() > MAX_DOWNLOAD_BYTES:
                    raise failure(f"The download is larger than {MAX_DOWNLOAD_BYTES // 10**6} MB")
                if (megabytes := received.tell() // 10**6) > reported:
                    share = min(received.tell() / total, 1) if total else 0
                    progress(_TRANSFER_SHARE * share, f"Downloaded {megabytes} MB")
                    reported = megabytes
    except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError) as error:
        raise failure(f"The Census Bureau's server was silent for {SILENCE_SECONDS:g} seconds") from error
    except requests.RequestException as error:
        raise failure("Cannot reach the Census Bureau: there may be no network") from error
    except urllib3.exceptions.HTTPError as error:
        raise failure("The download was cut off") from error
    if (
        received.getvalue()[:100].lstrip().startswith(b"<")
    ):  # its firewall says "Request Rejected" with HTTP 200
        raise failure("The Census Bureau's server sent a web page in place of the file")
    return received.getvalue()


def _has_person_file(archive: bytes, state: str, year: int) -> bool:
    """The file is named by the state's letters before 2017, and by its number since."""
    code = _state_code(state)
    expected = f"psam_p{_NUMBERS[code]:02}.csv" if year >= 2017 else f"ss{year % 100}p{code.lower()}.csv"
    try:
        return expected in (Path(member).name for member in zipfile.ZipFile(io.BytesIO(archive)).namelist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
