"""Groups from columns of labels."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairviz.inputs.groups import Groups, fold
from fairviz.tables.cells import as_text


def column_groups(column: pa.ChunkedArray) -> Groups:
    if pa.types.is_dictionary(column.type):  # the chunks' joint dictionary may outgrow narrow indices
        column = column.cast(pa.dictionary(pa.int32(), column.type.value_type))
    elif not pa.types.is_floating(column.type):
        column = as_text(column)
    encoded = pc.dictionary_encode(column).combine_chunks()
    spellings = [_spelling(value) for value in encoded.dictionary.to_pylist()] + [""]
    rows = encoded.indices.fill_null(len(spellings) - 1).to_numpy()

    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for spelling, size in zip(spellings, np.bincount(rows).tolist(), strict=False):
        if spelling and size:
            uses[fold(spelling)][spelling] += size
    keys = sorted(uses, key=_natural_order)
    code_of = {key: code for code, key in enumerate(keys)}
    codes = np.array([code_of.get(fold(spelling), -1) for spelling in spellings], dtype=np.int32)
    return Groups(codes[rows], tuple(max(sorted(uses[key]), key=uses[key].__getitem__) for key in keys))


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
