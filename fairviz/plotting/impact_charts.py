"""Who gains and who loses, as charts, a table and a sentence."""

import numpy as np
import pandas as pd

from fairviz.evaluation.impact import BANDS, WHOLE_GROUP
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.chart import NEUTRAL, Chart, colours, decoration, line, points, symbol, ticks
from fairviz.plotting.display_tables import shown_columns
from fairviz.plotting.formats import percent, sentence_case
from fairviz.plotting.units import SHARE, Quantity, units_of
from fairviz.plotting.wording import all_rows, measured_rows, subject_of

_FIFTHS = np.arange(1, len(BANDS) + 1)
_FIFTHS_AXIS = {"tickvals": _FIFTHS, "ticktext": ["Lowest", "2nd", "Middle", "4th", "Highest"]}


def impact_table(evaluation: Evaluation, groups: tuple[int, ...] | None = None) -> pd.DataFrame:
    """Every group as a whole, and ``groups``, by default all, fifth by fifth."""
    changes, units = _changes(evaluation), units_of(evaluation)
    columns = {"Mean before": (changes.before, units.amount), "Mean change": (changes.change, units.change)}
    if "relative" in changes:
        columns["Relative change"] = (changes.relative, SHARE)
    columns |= {"Raised": (changes.share_raised, SHARE), "Lowered": (changes.share_lowered, SHARE)}
    if (errors := _error_changes(evaluation)) is not None:
        columns[f"Change in {accuracy_of(evaluation.sample).error_name}"] = (errors, SHARE)
    table = pd.DataFrame({"Group": changes.group, "Ranks": changes.ranks.map(sentence_case)})
    detailed = evaluation.names if groups is None else [evaluation.names[k] for k in groups]
    return table.assign(**shown_columns(columns))[
        (changes.ranks == WHOLE_GROUP) | changes.group.isin(detailed)
    ]


def impact_charts(evaluation: Evaluation, shown: tuple[int, ...]) -> list[Chart]:
    changes, hues, names = _changes(evaluation), colours(shown), evaluation.short_names

    def chart(key: str, title: str, values: pd.Series, quantity: Quantity, name: str, summary: str) -> Chart:
        heights = quantity.shown(_by_fifth(values))
        traces = [decoration(line("No change", _FIFTHS, 0 * _FIFTHS, NEUTRAL, width=1))]
        for k in shown:
            marks = points(names[k], _FIFTHS, heights[k], hues[k], symbol(k), legend=True)
            traces += [line(names[k], _FIFTHS, heights[k], hues[k]), decoration(marks)]
        titles = "Fifth of the group, from lowest to highest", quantity.label(name)
        axes = _FIFTHS_AXIS, ticks(quantity, signed=True)
        return Chart(key, title, summary, traces, *titles, *axes, subject=subject_of(evaluation))

    units = units_of(evaluation)
    values, quantity = (changes.relative, SHARE) if "relative" in changes else (changes.change, units.change)
    charts = [
        chart(
            "change", f"Change in {units.name}", values, quantity, "Mean change", impact_sentence(evaluation)
        )
    ]
    if (errors := _error_changes(evaluation)) is not None and errors.notna().all():
        by_fifth = _by_fifth(errors)
        group, band = np.unravel_index(by_fifth.argmax(), by_fifth.shape)
        summary = (
            f"On the {measured_rows(evaluation)}. Above zero, predictions get less accurate. The highest is "
            f"{percent(by_fifth.max(), signed=True)}, in the {BANDS[band]} of {names[group]}."
        )
        name = f"Change in {accuracy_of(evaluation.sample).error_name}"
        charts.append(chart("error-change", "Change in error", errors, SHARE, name, summary))
    return charts


def impact_sentence(evaluation: Evaluation) -> str:
    changes, units = _changes(evaluation), units_of(evaluation)
    groups = changes[changes.ranks == WHOLE_GROUP].assign(group=evaluation.short_names)

    def amount(row: pd.Series) -> str:
        share = f" ({percent(abs(row.relative))})" if "relative" in row else ""
        return f"most for {row.group}, by {units.change(abs(row.change))}{share}"

    top, bottom = groups.loc[groups.change.idxmax()], groups.loc[groups.change.idxmin()]
    parts = [f"rises {amount(top)}"] * int(top.change > 0) + [f"falls {amount(bottom)}"] * int(
        bottom.change < 0
    )
    if not parts:
        return f"No group's average {units.name} changes."
    worse = "" if units.higher_is_better else " A rise leaves a person worse off."
    return f"Over {all_rows(evaluation)}, the average {units.name} {', and '.join(parts)}.{worse}"


def _changes(evaluation: Evaluation) -> pd.DataFrame:
    """On every row that gets a result, with ``before`` and ``change`` as amounts."""
    changes = evaluation.everyone.changes_by_rank
    if evaluation.about.log_money:
        changes = changes.assign(before=changes.money_before, change=changes.money_change)
    if units_of(evaluation).is_money and (changes.before > 0).all():
        changes["relative"] = changes.change / changes.before
    return changes


def _error_changes(evaluation: Evaluation) -> pd.Series | None:
    """As shares of the error before, and on the measured rows, since training rows would flatter them."""
    changes = evaluation.by_rank
    return (
        changes.error_change / changes.error_before.replace(0, np.nan) if "error_change" in changes else None
    )


def _by_fifth(values: pd.Series) -> np.ndarray:
    """A row per group, without the group as a whole."""
    return values.to_numpy().reshape(-1, 1 + len(BANDS))[:, 1:]
