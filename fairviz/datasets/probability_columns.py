"""The user's own estimates of each person's group."""

import numpy as np

from fairviz.errors import InputError
from fairviz.inputs.groups import Groups
from fairviz.numerics.curves import Floats
from fairviz.tables.applying import with_remainder
from fairviz.tables.suggesting import name_words

_ROUNDING = 0.02


def columns_by_group(names: tuple[str, ...], groups: Groups, notes: list[str]) -> tuple[str | None, ...]:
    """Each group's column. One group may have none, and then gets what the others leave."""
    if len(names) not in (len(groups.labels), len(groups.labels) - 1):
        raise InputError(
            f"There are {len(groups.labels)} groups, so give as many columns of probabilities, or one fewer, "
            f"and not {len(names)}."
        )
    words = [set(name_words(group)) for group in groups.names]

    def owner(name: str) -> int | None:
        """The group that the name spells most of: p_non_white is not the White group's."""
        spelt = [code for code, own in enumerate(words) if own and own <= set(name_words(name))]
        return max(spelt, key=lambda code: len(words[code]), default=None)

    by_owner = {owner(name): name for name in names}
    if None in by_owner or len(by_owner) < len(names):
        # As predict_proba gives them; a lone column is the second class's.
        in_order = dict(enumerate(names, len(groups.labels) - len(names)))
        listed = ", ".join(f"{name!r} for {groups.names[code]}" for code, name in in_order.items())
        notes.append(f"The probability columns do not name the groups, and are taken in order: {listed}.")
        return tuple(map(in_order.get, range(len(groups.labels))))
    return tuple(map(by_owner.get, range(len(groups.labels))))


def probability_matrix(names: tuple[str | None, ...], columns: dict[str, Floats]) -> Floats:
    for name, values in columns.items():
        if values.min() < 0 or values.max() > 1:
            outside = values.min() if values.min() < 0 else values.max()
            raise InputError(f"Column {name!r} holds {outside:g}, but a probability lies from 0 to 1.")
    matrix = with_remainder(names, columns)
    totals = matrix.sum(axis=1, keepdims=True)
    if abs((worst := totals.flat[np.abs(totals - 1).argmax()]) - 1) > _ROUNDING:
        raise InputError(f"Group probabilities must add up to 1, but one row's come to {worst:.3g}.")
    return matrix / totals
