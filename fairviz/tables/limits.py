"""How large a table may be."""

from fairviz.errors import InputError

GB = 1024**3
MAX_UPLOAD_BYTES = 1 * GB
MAX_UNPACKED_BYTES = 4 * GB
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_SHEET_CELLS = 50_000_000  # a sheet is loaded as a full rectangle, empty cells included

# Excel's own limits
EXCEL_ROWS = 1_048_575  # below the header
EXCEL_CELL_CHARACTERS = 32_767


def check_limit(name: str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"{name} is too large: the limit is {limit:,} {unit}.")


def check_size(name: str, *, rows: int = 0, unpacked_bytes: int = 0) -> None:
    """Refuse a table that is too large to hold in memory."""
    check_limit(name, rows, MAX_ROWS, "rows")
    check_limit(name, unpacked_bytes, MAX_UNPACKED_BYTES, "bytes once unpacked")
