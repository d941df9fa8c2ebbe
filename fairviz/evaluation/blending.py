"""Figures at any tolerance, from those at a few."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from fairviz.numerics.curves import Floats

T = TypeVar("T")


def blends(values: Sequence[T], places: Floats) -> list[T]:
    """The value at each place: 2.25 is a quarter of the way from ``values[2]`` to ``values[3]``.

    Values are numbers, arrays, or dictionaries and dataclasses of them.
    """
    given: Sequence[Any] = values
    first = given[0]
    if is_dataclass(first):
        kind: Any = type(first)
        by_field = (blends([getattr(one, own.name) for one in given], places) for own in fields(kind))
        return list(map(kind, *by_field))
    if isinstance(first, dict):
        columns = [blends([one[name] for one in given], places) for name in first]
        found: list[Any] = [dict(zip(first, row, strict=True)) for row in zip(*columns, strict=True)]
        return found
    stack, before = np.array(given, float), np.minimum(places.astype(np.intp), len(given) - 2)
    shares = (places - before).reshape(-1, *[1] * (stack.ndim - 1))
    mixed = (stack[1:] - stack[:-1]).take(before, axis=0)
    mixed *= shares
    mixed += stack.take(before, axis=0)
    return mixed.tolist() if stack.ndim == 1 else list(mixed)
