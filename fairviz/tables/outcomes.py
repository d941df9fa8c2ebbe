"""What a user's outcomes mean."""

import numpy as np

from fairviz.errors import InputError
from fairviz.inputs.groups import fold
from fairviz.numerics.curves import Floats
from fairviz.tables.numerals import MISSING_MARKERS
from fairviz.tables.table import Table

_YES = {"yes", "y", "true", "t", "ja", "oui", "sí", "si"}
_GOOD_RESULTS = {"accepted", "admitted", "approved", "granted", "hired", "high"}


def read_outcomes(table: Table, name: str, scores: Floats | None, notes: list[str]) -> Floats:
    if table.is_numeric(name) or len(table.sample(2_000).groups([name]).labels) > 2 + len(MISSING_MARKERS):
        return table.numbers(name)
    answers = table.groups([name])
    words = [fold(label) for label in answers.names]
    # Beside Y, an N means no. Elsewhere it marks a missing value.
    pair = [
        code
        for code, word in enumerate(words)
        if word not in MISSING_MARKERS or (word == "n" and "y" in words)
    ]
    if len(pair) != 2:
        try:
            return table.numbers(name)
        except InputError as error:
            raise InputError(
                f"{error} An outcome holds numbers, or two labels such as yes and no."
            ) from error

    def claim_to_be_one(code: int) -> tuple[bool, float, bool, int]:
        """A plain yes comes first, then higher scores, then a good result, then the later label."""
        own = np.zeros(0) if scores is None else scores[(answers.codes == code) & ~np.isnan(scores)]
        return words[code] in _YES, own.mean() if len(own) else -np.inf, words[code] in _GOOD_RESULTS, code

    zero, one = sorted(pair, key=claim_to_be_one)
    notes.append(f"In {name!r}, {answers.names[one]!r} counts as 1 and {answers.names[zero]!r} as 0.")
    return np.select([answers.codes == one, answers.codes == zero], [1.0, 0.0], np.nan)
