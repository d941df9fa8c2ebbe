"""Who gains and who loses, as charts, a table and a sentence."""

import numpy as np
import pandas as pd

from fairviz.evaluation.impact import BANDS, WHOLE_GROUP
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.chart import NEUTRAL, Chart, colours, line, points, symbol
from fairviz.plotting.display_tables import rounded
from fairviz.plotting.formats import dollars, number, percent, sentence_case


def impact_table(evaluation: Evaluation, changes: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"Group": changes.group, "Ranks": changes.ranks.map(sentence_case)})
    table["Mean before"] = rounded(changes[["before"]], changes.before.abs().max(), 4)
    table["Mean change"] = rounded(changes[["change"]], changes.change.abs().max())
    if "percent_change" in changes:
        table["Change (%)"], table["Change ($)"] = (
            changes.percent_change.round(1),
            changes.money_change.round(),
        )
    table["Raised (%)"], table["Lowered (%)"] = (
        (100 * changes[c]).round() for c in ("share_raised", "share_lowered")
    )
    if "error_change" in changes:
        name = f"Change in {accuracy_of(evaluation.sample).error_name}"
        table[name] = rounded(changes[["error_change"]], changes.error_change.abs().max())
    return table


def impact_charts(evaluation: Evaluation, shown: tuple[int, ...]) -> list[Chart]:
    changes = evaluation.by_rank
    bands, x = changes[changes.ranks != WHOLE_GROUP], np.arange(1, len(BANDS) + 1)
    hues, short = colours(shown), dict(zip(evaluation.names, evaluation.short_names, strict=True))
    axis = {"tickvals": x, "ticktext": ["Lowest", "2nd", "Middle", "4th", "Highest"]}

    def chart(column: str, title: str, y_title: str, summary: str) -> Chart:
        values = bands[column].to_numpy().reshape(-1, len(BANDS))
        traces = [line("No change", x, np.zeros(len(x)), NEUTRAL, width=1)]
        for k in shown:
            name = evaluation.short_names[k]
            traces += [
                line(name, x, values[k], hues[k]),
                points(name, x, values[k], hues[k], symbol(k), legend=True),
            ]
        return Chart(
            column.replace("_", "-"),
            title,
            summary,
            traces,
            "Fifth of the group, by original prediction",
            y_title,
            axis,
        )

    column, unit = ("percent_change", " (%)") if evaluation.about.log_money else ("change", "")
    charts = [chart(column, "Change in prediction", f"Mean change{unit}", impact_sentence(evaluation))]
    if "error_change" in changes:
        name, worst = accuracy_of(evaluation.sample).error_name, bands.loc[bands.error_change.idxmax()]
        summary = (
            "Above zero, predictions get less accurate. The highest is "
            f"{number(worst.error_change, signed=True)}, in the {worst.ranks} of {short[worst.group]}."
        )
        charts.append(chart("error_change", "Change in error", f"Change in {name}", summary))
    return charts


def impact_sentence(evaluation: Evaluation) -> str:
    changes = evaluation.by_rank
    groups = changes[changes.ranks == WHOLE_GROUP].assign(group=evaluation.short_names)

    def amount(row: pd.Series) -> str:
        if evaluation.about.log_money:
            return f"{percent(abs(row.percent_change) / 100)} (about {dollars(abs(row.money_change))})"
        return number(abs(row.change))

    top, bottom = groups.loc[groups.change.idxmax()], groups.loc[groups.change.idxmin()]
    parts = [f"rise most for {top.group}, by {amount(top)}"] * int(top.change > 0)
    parts += [f"fall most for {bottom.group}, by {amount(bottom)}"] * int(bottom.change < 0)
    return (
        f"On average, predictions {', and '.join(parts)}." if parts else "No group's mean prediction changes."
    )
