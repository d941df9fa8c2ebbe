"""Numbers as people write them."""

from contextlib import suppress
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.tables.cells import holds_any

Mark = Literal[".", ","]

MISSING_MARKERS = frozenset(
    {"", "n", "na", "n/a", "n.a.", "nan", "null", "none", "missing", "<na>", "\\n", "?", "."}
    | {"-", "--", "–", "—", "−"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_MISSING = pa.array(sorted(MISSING_MARKERS))
CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN|kr|zł|Kč)"
MINUS = "-−–"


def number_pattern(mark: Mark) -> str:
    """An RE2 pattern for a whole cell. Thousands must be properly grouped, so 1,5 is never 15."""
    other = "," if mark == "." else r"\."
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:{other}\d{{3}})+|(?:[\p{{Zs}}'’]\d{{3}})+)"
    if mark == ".":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    digits = rf"(?:(?:{whole})(?:[{mark}](?:\d*|[{MINUS}]+))?|[{mark}]\d+)"  # 5.– has no cents
    gap, sign = r"\p{Zs}*", f"[{MINUS}+]"
    amount = rf"(?:{CURRENCY}{gap}{digits}|{digits}(?:{gap}(?:{CURRENCY}|%))?)"
    forms = (
        rf"{sign}?{digits}[eE][-+]?\d+",
        rf"{sign}?{gap}{amount}",
        rf"{CURRENCY}{gap}(?:{sign}{digits}|\({digits}\))",
        rf"\({amount}\)",
        rf"{amount}[{MINUS}]",
    )
    return f"^(?:{'|'.join(forms)})$"


def accounting_zeros(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which cells hold the dash that Excel's accounting format shows for zero: padded, or with a currency."""
    dash, gap = f"[{MINUS}]", r"\p{Zs}"
    return pc.match_substring_regex(
        text, f"^{gap}*(?:{gap}{dash}{gap}|{CURRENCY}{gap}*{dash}|{dash}{gap}*{CURRENCY}){gap}*$"
    )


def without_missing(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed text, with nulls in place of the markers for a missing number."""
    if pc.all(pc.ascii_is_decimal(text)).as_py():  # codes and counts
        return text
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(pc.ascii_lower(text), _MISSING), None, text)


def is_numeral(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which trimmed cells are numbers under either decimal mark."""
    return pc.match_substring_regex(text, f"{number_pattern('.')}|{number_pattern(',')}")


def parse_numerals(text: pa.ChunkedArray, mark: Mark) -> pa.ChunkedArray:
    """Floats from the result of ``without_missing``, with nulls where a cell is no number."""
    if mark == "." or not holds_any(text, "."):
        with suppress(pa.ArrowInvalid):  # bare numbers need none of the slower patterns
            return _with_point(text, mark).cast(pa.float64())
    text = pc.if_else(pc.match_substring_regex(text, number_pattern(mark)), text, None)
    bare = pc.replace_substring_regex(text, rf"{CURRENCY}|[^-+\deE{mark}]", "")
    bare = _with_point(pc.ascii_trim(bare, "+-"), mark)
    # As an exponent, so that 12.3% is the very float that 0.123 is.
    bare = pc.if_else(pc.match_substring(text, "%"), pc.binary_join_element_wise(bare, "e-2", ""), bare)
    size = bare.cast(pa.float64())
    negative = pc.match_substring_regex(text, rf"^\D*[{MINUS}(]|[^{MINUS}.,][{MINUS}]$")
    return pc.if_else(negative, pc.negate(size), size)


def currency_of(text: pa.ChunkedArray) -> str:
    """The one currency that some amounts or number formats show, or an empty string."""
    found = pc.struct_field(pc.extract_regex(text, f"(?P<mark>{CURRENCY})"), "mark")
    marks = found.drop_null().unique().to_pylist()
    return marks[0] if len(marks) == 1 else ""


def _with_point(text: pa.ChunkedArray, mark: Mark) -> pa.ChunkedArray:
    return text if mark == "." else pc.replace_substring(text, ",", ".")
