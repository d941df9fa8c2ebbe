"""Replications on disk: a checksummed JSON file each, named by all that decides its contents."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fairviz.errors import InputError
from fairviz.studies.trials import Record
from fairviz.system.storage import atomic_path, cache_folder

_PACKAGE = Path(__file__).parents[1]
_COMPUTING_SOURCES = (
    *(
        f"{package}/**/*.py"
        for package in ("inputs", "numerics", "rules", "evaluation", "datasets", "models")
    ),
    "studies/cache.py",
    "studies/trials.py",
)
_COMPUTING_LIBRARIES = ("folktables", "numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True, eq=False)
class Job:
    """One replication: ``trial(*data, **settings)``."""

    trial: Callable[..., Record]
    settings: dict[str, Any]
    data: tuple[Any, ...] = ()
    fingerprint: str = ""  # stands for the data

    @property
    def path(self) -> Path:
        key = json.dumps([code_fingerprint(), self.trial.__name__, self.settings, self.fingerprint])
        return cache_folder() / "studies" / f"{_digest(key)}.json"


@dataclass(frozen=True, eq=False)
class Replication:
    record: Record
    computed_at: datetime
    from_cache: bool


@cache
def code_fingerprint() -> str:
    sources = [path for pattern in _COMPUTING_SOURCES for path in sorted(_PACKAGE.glob(pattern))]
    texts = [path.read_text(encoding="utf-8") for path in sources]
    return _digest(json.dumps([texts, list(map(version, _COMPUTING_LIBRARIES))]))


def load(job: Job) -> Replication | None:
    """None if the replication is missing or corrupt."""
    try:
        stored = json.loads(job.path.read_bytes())
        if stored["checksum"] != _digest(json.dumps(stored["contents"])):
            return None
        computed_at, record = stored["contents"]
        return Replication(record, datetime.fromisoformat(computed_at), from_cache=True)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def keep(job: Job, record: Record, store: bool = True) -> Replication:
    """Store a new record, if asked and able to. Either way it comes back as ``load`` would give it."""
    now = datetime.now(UTC)
    plain = json.loads(json.dumps(record, default=lambda array: array.tolist()))
    contents = [now.isoformat(), plain]
    if store:
        with suppress(OSError, InputError):
            job.path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(job.path) as partial:
                checksum = _digest(json.dumps(contents))
                partial.write_text(json.dumps({"checksum": checksum, "contents": contents}))
    return Replication(plain, now, from_cache=False)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
