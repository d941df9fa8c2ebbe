"""Columns of any Arrow type, seen as text."""

import pyarrow as pa
import pyarrow.compute as pc

# A sheet's column of both numbers and text. The text is always there; keeping the number beside it
# means that a stored number is never parsed under the decimal mark of the cells typed as text.
MIXED = pa.struct([("text", pa.string()), ("number", pa.float64())])


def is_number_type(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Nulls stay null, and floats get the shortest text that reads back to the same value."""
    if pa.types.is_string(column.type):
        return column
    if column.type == MIXED:
        return pc.struct_field(column, "text")
    # Arrow would show periods and durations as bare integers.
    if pa.types.is_duration(column.type) or getattr(column.type, "extension_name", "").startswith("pandas."):
        return pa.chunked_array([pa.array(column.to_pandas().astype("str"), pa.string(), from_pandas=True)])
    try:
        return decoded(column).cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and raw bytes
        values = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.chunked_array([values], pa.string())


def typed_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells that were stored as text, with nulls in place of stored numbers."""
    column = decoded(column)
    if column.type == MIXED:
        return pc.if_else(pc.is_null(pc.struct_field(column, "number")), as_text(column), None)
    if is_number_type(column.type) or pa.types.is_boolean(column.type):
        return pa.chunked_array([pa.nulls(len(column), pa.string())])
    return as_text(column)


def stored_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells that were stored as numbers, with nulls in place of the others."""
    column = decoded(column)
    if column.type == MIXED:
        return pc.struct_field(column, "number")
    if pa.types.is_decimal(column.type):  # Arrow's direct cast is not correctly rounded
        return as_text(column).cast(pa.float64())
    if is_number_type(column.type) or pa.types.is_boolean(column.type):
        return column.cast(pa.float64(), safe=False)
    return pa.chunked_array([pa.nulls(len(column), pa.float64())])


def holds_any(text: pa.ChunkedArray, characters: str) -> bool:
    """A quick screen of the raw bytes for some characters. In a slice it may see neighbouring rows."""
    blocks = (chunk.buffers()[2].to_pybytes() for chunk in text.chunks if chunk.buffers()[2])
    return any(character.encode() in block for block in blocks for character in characters)
