"""What ``fairviz fit`` prints."""

from fairviz.errors import count
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of

MOST_PAIRS = 10


def fit_summary(fit: Evaluation) -> list[str]:
    """Plain ASCII apart from the user's labels, so that any console or pipe takes it."""
    rows, rule = fit.sample, fit.rule
    before, after, metric = fit.before, fit.after, accuracy_of(rows).metric
    label = accuracy_of(rows).label.replace("²", "-squared")
    sizes = ", ".join(f"{name} ({len(group):,})" for name, group in zip(rows.names, rows.groups, strict=True))
    pairs = fit.by_pair.assign(before=before.calibration_pairs).sort_values("before", ascending=False)
    lines = [
        f"Fitted on {count(sum(map(len, rows.groups)))} in {len(rows.groups)} groups: {sizes}",
        f"Norm: W{rows.norm:g}".replace("inf", "-infinity"),
        f"Tolerance (epsilon): {rule.epsilon:.6g}" + ("" if rule.tau is None else f" (tau {rule.tau:g})"),
        f"Calibration gap: {before.calibration_gap:.6g} before, {after.calibration_gap:.6g} after",
        *(
            f"  {p.first} and {p.second}: {p.before:.6g} before, {p.calibration_gap:.6g} after"
            for p in pairs.head(MOST_PAIRS).itertuples()
        ),
    ]
    if len(pairs) > MOST_PAIRS:
        lines.append(f"  and {count(len(pairs) - MOST_PAIRS, 'narrower pair')}")
    return [
        *lines,
        f"{label} on these rows: {before.metrics[metric]:.6g} before, {after.metrics[metric]:.6g} after",
        "Held-out gap: not measured, since every row was used to fit. `fairviz report` measures it.",
    ]
