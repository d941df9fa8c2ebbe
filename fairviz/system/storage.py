"""Where files live, and how they are written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from fairviz.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries app.py, pages/ and data/ inside the package; a checkout has them beside it.
SITE = _PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent


def cache_folder() -> Path:
    """The folder for Census tables and study results. It may not exist yet."""
    return Path(os.environ.get("FAIRVIZ_DATA_DIR") or platformdirs.user_cache_dir("fairviz"))


@contextmanager
def atomic_path(destination: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write, which becomes ``destination`` only if the block finishes."""
    final = Path(destination).resolve()
    if not final.parent.is_dir():
        raise InputError(f"Cannot write {destination}: the folder {final.parent} does not exist.")
    if final.exists() and not final.is_file():
        raise InputError(f"Cannot write {destination}: it is not an ordinary file.")
    partial = final.with_name(f".{final.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        if final.exists():
            # Replacing a private file must not make it readable by others.
            partial.touch(mode=final.stat().st_mode & 0o777 | 0o200)
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)
