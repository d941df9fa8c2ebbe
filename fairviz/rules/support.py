"""The one place that says which combinations of options cannot be fitted, and why."""

from fairviz.errors import InputError
from fairviz.rules.declared import DECLARED, Scope
from fairviz.rules.kinds import scale_of
from fairviz.rules.options import LOSS_LINKS, Options

_NOT_BLIND = {
    "direction": "limit a person's change",
    "max_change": "limit a person's change",
    "max_relative_change": "limit a person's change",
    "bounds": "keep results within bounds",
    "ties": "split ties by lottery",
    "cost": "fit to the outcomes",
    "n_quantiles": "take a number of ranks",
}


def refusal(options: Options, scope: Scope = "overall", within_segments: bool = False) -> str | None:
    """Why this cannot be fitted, or None. ``within_segments`` asks that of a blind rule too."""
    needed = LOSS_LINKS.get(options.loss)
    if needed and options.link not in ("identity", needed):
        return f"loss={options.loss!r} works on the {needed} scale, so link cannot be {options.link!r}."
    if options.cost != "plugin":
        if options.loss == "squared" and options.link in ("logit", "log"):
            return (
                f"cost={options.cost!r} with squared loss compares scores with outcomes, which "
                f"link={options.link!r} puts on another scale. Use logistic or Poisson loss."
            )
        if options.loss != "squared" and options.kind == "log_money":
            return f"cost={options.cost!r} compares logs of money with logs, which needs squared loss."
    if scope != "blind":
        return None
    if within_segments:
        return "A blind rule cannot hold the tolerance within segments. Use a rule that sees the group."
    given = options.as_given()
    for name, ability in _NOT_BLIND.items():
        if given[name] != DECLARED[name].default:
            return f"A blind rule cannot {ability}. Leave out {name}, or use a rule that sees the group."
    return None


def check_supported(options: Options, scope: Scope = "overall", within_segments: bool = False) -> None:
    if reason := refusal(options, scope, within_segments):
        raise InputError(reason)
    if options.kind is not None:
        scale_of(options.kind, options.link)
