"""Groups from columns of labels."""

import re
import unicodedata
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairviz.inputs.groups import Groups, fold
from fairviz.tables.cells import as_text


def column_groups(column: pa.ChunkedArray, *, tidy: bool) -> tuple[Groups, list[str]]:
    """``tidy`` makes labels text, whatever their case or spacing. Also returns those merged by case."""
    is_plain_number = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
    if pa.types.is_dictionary(column.type):  # the chunks' joint dictionary may outgrow narrow indices
        column = column.cast(pa.dictionary(pa.int32(), column.type.value_type))
    elif not is_plain_number and (tidy or not pa.types.is_primitive(column.type)):
        column = as_text(column)
    encoded = pc.dictionary_encode(column).combine_chunks()
    values = [*encoded.dictionary.to_pylist(), None]
    rows = encoded.indices.fill_null(len(values) - 1).to_numpy()
    spellings = [
        (_spelling(value) or None) if tidy else value if value == value else None for value in values
    ]
    keys = [spelling and fold(spelling) for spelling in spellings] if tidy else spellings

    uses: defaultdict[Any, Counter[Any]] = defaultdict(Counter)
    for key, spelling, size in zip(keys, spellings, np.bincount(rows).tolist(), strict=False):
        if key is not None and size:
            uses[key][spelling] += size
    code_of = {key: code for code, key in enumerate(sorted(uses, key=_natural_order if tidy else None))}
    codes = np.array([code_of.get(key, -1) for key in keys], dtype=np.int32)
    labels = tuple(max(sorted(uses[key]), key=uses[key].__getitem__) for key in code_of)
    return Groups(codes[rows], labels), [" / ".join(sorted(use)) for use in uses.values() if len(use) > 1]


def _spelling(value: object) -> str:
    if value is None or value != value:
        return ""
    # Fixed-width exports pad with NULs.
    text = " ".join(unicodedata.normalize("NFC", str(value)).replace("\0", " ").split())
    # A column of codes turns into 1.0, 2.0 in any tool that stores its blanks as NaN.
    return text[:-2] if re.fullmatch(r"-?\d+\.0", text) else text


def _natural_order(key: str) -> tuple[float, list[str | float], str]:
    """Numbers first, by value; then text, in which 'band 2' comes before 'band 10'."""
    value = float(key) if re.fullmatch(r"-?\d+(\.\d+)?", key) else np.inf
    pieces = re.split(r"(\d+)", key)
    return value, [float(piece) if place % 2 else piece for place, piece in enumerate(pieces)], key
