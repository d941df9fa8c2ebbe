"""Where files live, and how they are written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fairviz.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries app.py, pages/ and data/ inside the package; a checkout has them beside it.
SITE = _PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent


def cache_folder() -> Path:
    """The folder for Census tables and study results. It may not exist yet."""
    import platformdirs  # not needed for the commands' help

    return Path(os.environ.get("FAIRVIZ_DATA_DIR") or platformdirs.user_cache_dir("fairviz"))


def check_suffix(destination: str | os.PathLike[str], content: str, *suffixes: str) -> None:
    """Refuse a name that promises other content, and so may be an unrelated file's. No suffix is fine."""
    if Path(destination).suffix.lower() not in ("", *suffixes):
        raise InputError(
            f"Cannot write {destination}: the name of {content} ends in {' or '.join(suffixes)}."
        )


def check_writable(destination: str | os.PathLike[str], *inputs: Path) -> None:
    """Call it before any long work, so that the work does not fail at its end."""
    final = Path(destination).resolve()
    if not final.parent.is_dir():
        problem = f"the folder {final.parent} does not exist"
    elif final.exists() and not final.is_file():
        problem = "it is not an ordinary file"
    elif final.exists() and any(map(final.samefile, inputs)):
        problem = "it is an input. Choose another name"
    elif not os.access(final.parent, os.W_OK):
        problem = "its folder is read-only"
    else:
        return
    raise InputError(f"Cannot write {destination}: {problem}.")


@contextmanager
def atomic_path(destination: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a private path to write, which becomes ``destination`` only if the block finishes."""
    check_writable(destination)
    final = Path(destination).resolve()
    partial = final.with_name(f".fairviz-{os.urandom(6).hex()}.partial")
    try:
        partial.touch()
        # Replacing a private file must not make it readable by others.
        mode = (final if final.exists() else partial).stat().st_mode & 0o777
        _set_mode(partial, 0o600)
        yield partial
        _set_mode(partial, mode)
        partial.replace(final)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = os.fspath(destination)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _set_mode(path: Path, mode: int) -> None:
    with suppress(PermissionError):  # memory sticks and some shares have no modes
        path.chmod(mode)
