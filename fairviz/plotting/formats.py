"""Numbers and names as people read them."""

from collections.abc import Sequence
from functools import lru_cache
from math import floor, inf, isfinite, log10

NORM_NAMES = {1.0: "W1", 2.0: "W2", inf: "W∞"}
MISSING = "–"


def number(value: float, like: float | None = None, digits: int = 3, signed: bool = False) -> str:
    """Round to the places that give ``like`` its digits, so that a moving number keeps its width."""
    if not isfinite(value):
        return MISSING
    own = abs(value)
    size = inf if own >= 1e9 else abs(like) if like else own
    return format(value, _form(size, digits, signed, own >= 999)).replace("-", "−")


@lru_cache(maxsize=256)
def _form(size: float, digits: int, signed: bool, may_need_commas: bool) -> str:
    commas, is_plain = "," if may_need_commas else "", not size or 1e-5 <= size < 1e9
    return "+" * signed + (f"z{commas}.{decimal_places(size, digits)}f" if is_plain else f".{digits}g")


def decimal_places(size: float, digits: int = 3) -> int:
    places = digits - 1 - (floor(log10(size)) if size else 0)
    return places if places > 0 else 0


def percent(share: float, signed: bool = False) -> str:
    if not isfinite(share):
        return MISSING
    if (size := abs(share)) >= 1e4:
        return f"{100 * share:{'+' if signed else ''}.2g}%".replace("-", "−")
    if 0.995 <= share < 1 - 1e-9:  # nearly everyone is not everyone
        return f"{min(share, 0.999):{'+' if signed else ''}.1%}"
    if size < 5e-5:
        return "0%"
    places = 0 if size >= 0.0995 else 1 if size >= 0.00095 else 2
    return f"{share:{'+' if signed else ''}z,.{places}%}".replace("-", "−")


def share_of_total(share: float) -> str:
    """A change that stands beside its amount, which "0%" would contradict."""
    spelt = percent(share, signed=True)
    return "under 0.01%" if spelt == "0%" else spelt


def brief(mark: float) -> str:
    """A round number on an axis: 20k."""
    step, letter = next((one for one in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if mark >= one[0]), (1, ""))
    return f"{mark / step:g}{letter}"


def tau_text(tau: float) -> str:
    """Two places, or as many as it takes not to pass for a neighbour: 0.50, 0.004."""
    return f"{tau:.2f}" if abs(tau - round(tau, 2)) < 1e-9 else f"{tau:.3g}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """A, B and C; or A, B, C and 4 more."""
    parts = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def from_to(before: str, after: str) -> str:
    return f"{before} → {after}" if before else after


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
