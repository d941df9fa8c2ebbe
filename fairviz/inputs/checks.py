"""Checks on the arrays that callers pass, made once on entry."""

from collections.abc import Sequence, Sized
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairviz.errors import InputError, count
from fairviz.inputs.groups import MAX_GROUPS, MAX_SEGMENTS, Groups, Rows
from fairviz.numerics.curves import LARGEST_MAGNITUDE, Floats

MAX_SEED = 2**32 - 1  # scikit-learn's limit
_INDEXED = pd.Series | pd.DataFrame
_PANDAS = _INDEXED | pd.Index | pd.api.extensions.ExtensionArray


def check_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be a whole number from 0 to {MAX_SEED:,}.")


def check_rows(
    scores: Any,
    y: Any,
    sensitive_features: Any,
    sample_weight: Any,
    control_features: Any = None,
    clusters: Any = None,
) -> Rows:
    check_same_order(
        scores=scores,
        y=y,
        sensitive_features=sensitive_features,
        sample_weight=sample_weight,
        control_features=control_features,
        clusters=clusters,
    )
    rows = Rows(
        check_numbers("scores", scores),
        check_groups(sensitive_features),
        None if y is None else check_numbers("y", y),
        check_weights(sample_weight),
        None
        if control_features is None
        else check_groups(control_features, "control_features", MAX_SEGMENTS),
        None if clusters is None else _labelled(clusters, "clusters").codes.astype(np.intp),
    )
    check_lengths(
        "scores",
        len(rows.scores),
        sensitive_features=rows.groups.codes,
        y=rows.outcomes,
        sample_weight=rows.weights,
        control_features=None if rows.segments is None else rows.segments.codes,
        clusters=rows.clusters,
    )
    return rows


def check_same_order(**inputs: Any) -> None:
    """Rows pair up by position. Indexes that pair them up otherwise make that ambiguous."""
    for first, second in combinations([name for name, x in inputs.items() if isinstance(x, _INDEXED)], 2):
        one, other = inputs[first].index, inputs[second].index
        if len(one) == len(other) and not one.equals(other) and _same_labels(one, other):
            raise InputError(
                f"{first} and {second} have the same index labels in different orders. To pair rows by "
                f"label, give {second}.reindex({first}.index); by position, give {second}.to_numpy()."
            )


def _same_labels(one: pd.Index, other: pd.Index) -> bool:
    return one.nlevels == other.nlevels and bool(one.isin(other).all() and other.isin(one).all())


def as_pandas(values: Any) -> Any:
    """A polars or Arrow column or table as a pandas one. Anything else stays as it is."""
    if type(values).__module__.partition(".")[0] not in ("polars", "pyarrow"):
        return values
    import narwhals

    wrapped = narwhals.from_native(values, allow_series=True, eager_only=True, pass_through=True)
    return values if wrapped is values else wrapped.to_pandas()


def check_lengths(reference: str, n_rows: int, **others: np.ndarray | None) -> None:
    for name, values in others.items():
        if values is not None and len(values) != n_rows:
            raise InputError(
                f"{name} has {count(len(values))} but {reference} has {n_rows:,}: their lengths must match."
            )


def check_numbers(name: str, values: Any) -> Floats:
    values = as_pandas(values)
    try:
        if isinstance(values, _INDEXED):
            values = values.to_numpy(na_value=np.nan) if np.any(values.isna()) else values.to_numpy()
        array = (
            np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)
        )
        if array.dtype.kind in "cmM":
            raise TypeError(f"found {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must be one column of numbers, but its shape is {array.shape}.")
    if len(array) and not -LARGEST_MAGNITUDE < array.min() <= array.max() < LARGEST_MAGNITUDE:
        if bad := int((~np.isfinite(array)).sum()):
            raise InputError(f"{name} must be finite, but is missing (NaN) or infinite in {count(bad)}.")
        huge = int((np.abs(array) >= LARGEST_MAGNITUDE).sum())
        raise InputError(
            f"{name} must be smaller in size than {LARGEST_MAGNITUDE:g}, but is not in {count(huge)}."
        )
    return array


def check_weights(sample_weight: Any) -> Floats | None:
    if sample_weight is None:
        return None
    weights = check_numbers("sample_weight", sample_weight)
    if negative := int((weights < 0).sum()):
        raise InputError(f"sample_weight is negative in {count(negative)}.")
    return weights


def check_groups(features: Any, argument: str = "sensitive_features", most: int = MAX_GROUPS) -> Groups:
    """Labels of any type; several columns are crossed."""
    if isinstance(features, Groups):
        return features
    groups = _labelled(features, argument)
    codes, labels = groups.codes, groups.labels
    if len(labels) > most:
        raise InputError(
            f"{argument} has {len(labels):,} different labels, and the limit is {most} "
            f"{'groups' if argument == 'sensitive_features' else 'segments'}. "
            "Is it an ID or a continuous column?"
        )
    order = _sorted_order(labels)
    small = np.min_scalar_type(-len(labels) - 1)
    codes = codes.astype(small) if order == sorted(order) else np.argsort(order).astype(small).take(codes)
    return Groups(codes, tuple(labels[index] for index in order), groups.columns)


def _labelled(features: Any, argument: str) -> Groups:
    given = _columns(as_pandas(features), argument)
    columns = [_factorize(column, argument) for column in given]
    groups = columns[0] if len(columns) == 1 else crossed_groups(columns)
    if missing := int(np.count_nonzero(groups.codes < 0)):
        raise InputError(f"{argument} has a missing label in {count(missing)}.")
    names: tuple[Any, ...] = tuple(getattr(column, "name", None) for column in given)
    named = all(isinstance(name, str) and name for name in names) and len(set(names)) == len(names)
    return Groups(groups.codes, groups.labels, names if named else ())


def crossed_groups(parts: Sequence[Groups]) -> Groups:
    """One group for each combination that occurs. A row with any blank part has none."""
    complete = np.logical_and.reduce([part.codes >= 0 for part in parts])
    joint = np.zeros(np.count_nonzero(complete), dtype=np.int64)
    labels: list[tuple[object, ...]] = [()]
    for part in parts:
        size = len(part.labels)
        joint, pairs = pd.factorize(joint * size + part.codes[complete], sort=True)
        labels = [(*labels[pair // size], part.labels[pair % size]) for pair in pairs.tolist()]
    codes = np.full(len(complete), -1, dtype=np.int32)
    codes[complete] = joint
    return Groups(codes, tuple(labels))


def present_groups(groups: Sequence[Sized]) -> list[int]:
    """The places of the groups that have rows, of which there must be two."""
    present = [code for code, group in enumerate(groups) if len(group)]
    if len(present) < 2:
        raise InputError(
            f"sensitive_features must have rows in at least two groups, but has them in {len(present)}."
        )
    return present


def _columns(features: Any, argument: str) -> list[Any]:
    if isinstance(features, list | tuple):
        features = (
            pd.DataFrame(list(features))
            if features and isinstance(features[0], list | tuple | np.ndarray)
            else pd.Series(features)
        )
    elif not isinstance(features, _PANDAS):
        features = np.asarray(features)
    if features.ndim == 1:
        return [features]
    if features.ndim != 2 or features.shape[1] == 0:
        raise InputError(f"{argument} must give one label per row, in one or more columns.")
    return (
        [column for _, column in features.items()] if isinstance(features, pd.DataFrame) else list(features.T)
    )


def _factorize(column: Any, argument: str) -> Groups:
    kind = dtype.kind if isinstance(dtype := column.dtype, np.dtype) and len(column) else None
    if kind == "U" and isinstance(column, np.ndarray):
        return _factorize_text(np.ascontiguousarray(column))
    if kind == "i":
        numbers = column if isinstance(column, np.ndarray) else column.values
        if 0 <= np.bitwise_or.reduce(numbers).item() < 256:  # so all are small codes, which need no hashing
            counts = np.bincount(numbers)
            present = tuple(counts.nonzero()[0].tolist())
            codes = numbers if len(present) == len(counts) else ((counts > 0).cumsum() - 1).take(numbers)
            return Groups(codes, present)
    try:
        codes, labels = pd.factorize(column)
    except TypeError as error:
        raise InputError(f"{argument} must hold labels, not containers: {error}.") from None
    return Groups(codes, tuple(pd.Index(labels, tupleize_cols=False).tolist()))


def _factorize_text(column: np.ndarray) -> Groups:
    """Hash NumPy's fixed-width text as bytes, which avoids making a Python string per row."""
    import pyarrow as pa

    cells = pa.Array.from_buffers(
        pa.binary(column.itemsize), len(column), [None, pa.py_buffer(column.view(np.uint8))]
    )
    encoded = cells.dictionary_encode()
    labels = np.frombuffer(encoded.dictionary.buffers()[1], column.dtype, len(encoded.dictionary))
    return Groups(encoded.indices.to_numpy().astype(np.intp), tuple(labels.tolist()))


def _sorted_order(labels: Sequence[Any]) -> list[int]:
    try:
        return sorted(range(len(labels)), key=labels.__getitem__)
    except TypeError:
        return sorted(range(len(labels)), key=lambda index: repr(labels[index]))
