"""From a table to a result in one call, as the dashboard and the commands get there."""

from collections.abc import Sequence
from typing import Any

from fairviz.datasets.from_table import dataset_of
from fairviz.errors import InputError
from fairviz.evaluation.comparison import Comparison, check_model_count, fit_and_compare
from fairviz.evaluation.pipeline import fit_and_evaluate
from fairviz.evaluation.result import Evaluation
from fairviz.models.scoring import score_alternatives
from fairviz.rules.declared import DECLARED
from fairviz.rules.kinds import implied_kind
from fairviz.rules.options import Options
from fairviz.rules.support import check_supported
from fairviz.tables.frames import table_of
from fairviz.tables.roles import Columns

Names = str | Sequence[str] | None

_SPLITTING = ("seed", "small_groups", "hold_out")
_MEASURING = ("tau", "epsilon", "threshold", "confidence")
_DESCRIBING = ("split", "title", "score_name", "unit", "higher_is_better")
_NAMING = ("within", "segment", "clusters", "group_probabilities")


def explore(
    table: Any,
    score: str,
    group: Names,
    outcome: str | None = None,
    within: Names = None,
    weight: str | None = None,
    **options: Any,
) -> Evaluation:
    """Fit on half of a table's rows, and measure on the rest.

    As a notebook cell's last line, the result shows the live slider and charts. Rows with a blank cell are
    left out and counted in ``result.about.notes``. A table too small to split is measured in sample.

    Parameters
    ----------
    table : pandas or polars DataFrame, Arrow table, or dict of columns
    score : str
        The column of scores to adjust.
    group : str or list of str
        The column of groups. Several are crossed.
    outcome : str, optional
        What really happened. It adds accuracy.
    within : str or list of str, optional
        Segments, such as job families, within each of which the tolerance holds.
    weight : str, optional
        How many people each row stands for.
    segment : str or list of str, optional
        Segments by which an overall rule is only seen.
    clusters : str, optional
        The person or household behind each row.
    group_probabilities : list of str, optional
        A column for each group. The rule then uses these, and not the group.
    split : str, optional
        Marks each row as calibration or test.
    event : optional
        Which of an outcome's two values the scores predict.
    title, score_name, unit, higher_is_better : optional
        The words for charts and reports.
    seed : int, default 42
        Decides the split.
    hold_out : bool, optional
        False fits and measures on all rows.
    small_groups : {"pool", "drop"}, default "pool"
    threshold, confidence : float, optional
        As for ``FairAdjuster.evaluate``.
    **options
        Any parameter of ``FairAdjuster``.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> table = {"pay": [50, 60, 70, 40, 50, 60] * 100, "sex": list("MMMFFF") * 100}
    >>> explore(table, "pay", "sex", tau=0, hold_out=False).by_group.mean_after.round(6).to_dict()
    {'F': 55.0, 'M': 55.0}
    """
    models, checked, more = _prepare(table, [score], group, outcome, weight, options | {"within": within})
    (scored,) = models.values()
    return fit_and_evaluate(scored, checked, **more)


def compare(
    table: Any,
    scores: Sequence[str],
    group: Names,
    outcome: str | None = None,
    within: Names = None,
    weight: str | None = None,
    **options: Any,
) -> Comparison:
    """Put several models on one frontier: the same split, and one common gap.

    Parameters
    ----------
    table : pandas or polars DataFrame, Arrow table, or dict of columns
    scores : list of str
        Two to eight columns of scores. A row that lacks any is left out for all.
    group, outcome, within, weight, **options
        As for ``explore``. ``tau`` is a share of the largest of the models' gaps.

    Returns
    -------
    Comparison
    """
    names = list(dict.fromkeys(_names(scores)))
    check_model_count(len(names))
    models, checked, more = _prepare(table, names, group, outcome, weight, options | {"within": within})
    return fit_and_compare(models, checked, **more)


def _prepare(
    table: Any,
    scores: list[str],
    group: Names,
    outcome: str | None,
    weight: str | None,
    given: dict[str, Any],
) -> tuple[dict[str, Any], Options, dict[str, Any]]:
    """Each model's scored rows, the options, and the other arguments of the fit."""
    known = (*DECLARED, *_SPLITTING, *_MEASURING, *_DESCRIBING, *_NAMING, "event")
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"There is no option {unknown[0]!r}. The options are {', '.join(sorted(known))}.")

    def some(names: Sequence[str]) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    method = some(list(DECLARED))
    asked = Options.checked(**method)
    within, segment, clusters, probabilities = (given.get(name) for name in _NAMING)
    if within and segment:
        raise InputError("Give within or segment, not both.")
    if within and probabilities:
        check_supported(asked, "blind", within_segments=True)
    columns = Columns(
        _names(group),
        str(scores[0]),
        _name(outcome),
        _name(weight),
        kind=asked.kind,
        implied_kind=implied_kind(asked.link, asked.loss),
        segments=_names(within or segment),
        cluster=_name(clusters),
        other_scores=_names(scores[1:]),
        probabilities=_names(probabilities),
        event=_name(given.get("event")),
        **some(_DESCRIBING),
    )
    dataset = dataset_of(table_of(table), columns)
    scope = "blind" if probabilities else "within" if within else "overall"
    options = Options.checked(**method | {"kind": dataset.about.kind})
    return score_alternatives(dataset, **some(_SPLITTING)), options, some(_MEASURING) | {"scope": scope}


def _name(name: Any) -> str | None:
    return None if name is None else str(name)


def _names(names: Any) -> tuple[str, ...]:
    if names is None:
        return ()
    listed = [names] if isinstance(names, str | int) else list(names)
    return tuple(map(str, listed))
