"""From the flags of ``fit`` and ``report`` to a data set, and on to a fitted rule."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fairviz.cli.opening import held_gap, open_table, segment_columns
from fairviz.datasets.dataset import Dataset, Scored
from fairviz.datasets.from_table import dataset_of
from fairviz.errors import InputError
from fairviz.evaluation.pipeline import fit_and_evaluate
from fairviz.evaluation.result import Evaluation
from fairviz.rules.declared import DECLARED, Scope
from fairviz.rules.kinds import implied_kind
from fairviz.rules.options import Options
from fairviz.rules.support import check_supported
from fairviz.system.progress import Progress, portion
from fairviz.tables.roles import Columns

if TYPE_CHECKING:
    from fairviz.evaluation.comparison import Comparison


@dataclass(frozen=True)
class FitRequest:
    dataset: Dataset
    options: Options
    scope: Scope
    tau: float | None
    epsilon: float | None
    budget: float | None
    threshold: float | None

    @classmethod
    def read(cls, file: Path, scores: tuple[str, ...], progress: Progress, **flags: Any) -> "FitRequest":
        """Flags that contradict each other are refused before the file is read."""
        tolerances = {name: flags[name] for name in ("tau", "epsilon", "budget")}
        if len(given := [f"--{name}" for name, value in tolerances.items() if value is not None]) > 1:
            raise InputError(f"Give {given[0]} or {given[1]}, not both.")
        method = _method(flags)
        scope: Scope = "blind" if flags["probabilities"] else "within" if flags["within"] else "overall"
        check_supported(Options.checked(**method), scope, bool(flags["within"]))
        columns = Columns(
            score=scores[0],
            other_scores=scores[1:],
            kind=method["kind"],
            implied_kind=implied_kind(method["link"], method["loss"]),
            segments=segment_columns(flags["within"], flags["by"]),
            split=flags.get("split"),
            title=flags.get("title", ""),
            higher_is_better=flags["higher_is"] == "better",
            **{name: flags[name] for name in _AS_GIVEN},
        )
        table = open_table(file, columns, flags, progress)
        progress(0.35, "Checking the rows")
        dataset = dataset_of(table, columns)
        del table
        pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow keeps back
        options = Options.checked(**method | {"kind": dataset.about.kind})
        tolerances["epsilon"] = held_gap("--epsilon", flags["epsilon"], options)
        return cls(dataset, options, scope, threshold=flags.get("threshold"), **tolerances)

    def evaluate(self, scored: Scored, progress: Progress) -> Evaluation:
        progress(0.5, "Fitting the rule")
        found = fit_and_evaluate(
            scored,
            self.options,
            scope=self.scope,
            tau=self.tau,
            epsilon=self.epsilon,
            threshold=self.threshold,
            progress=portion(progress, 0.5, 0.65),
        )
        if self.budget is None:
            return found
        progress(0.65, "Finding what the budget buys")
        advice = found.recommend(max_total_change=self.budget)
        if advice.tau is None:
            least = f" The least is {advice.best_limit:.3%}." if advice.best_limit else ""
            raise InputError(f"No rule keeps within that budget. {advice.reason}{least}")
        return found.at(advice.tau)

    def seeing_the_group(self, blind: Evaluation) -> Evaluation | None:
        """The usual rule on the same rows, which shows the price of blindness."""
        scored = blind.sweep.scored
        if self.scope != "blind" or scored is None:
            return None
        return fit_and_evaluate(scored, self.options, default_tau=1.0, threshold=self.threshold)

    def compare(self, models: dict[str, Scored], progress: Progress) -> "Comparison":
        from fairviz.evaluation.comparison import fit_and_compare  # `fit` does without

        return fit_and_compare(
            models,
            self.options,
            tau=self.tau,
            epsilon=self.epsilon,
            scope=self.scope,
            threshold=self.threshold,
            progress=portion(progress, 0.5, 0.75),
        )


_AS_GIVEN = ("groups", "outcome", "event", "weight", "cluster", "probabilities", "score_name", "unit")


def _method(flags: dict[str, Any]) -> dict[str, Any]:
    method = {name: flags[name] for name in DECLARED}
    if not flags["percent"]:
        return method
    if method["kind"] not in (None, "money") or method["link"] not in ("identity", "log"):
        raise InputError("--percent stands for --kind money --link log, so leave those out.")
    return method | {"kind": "money", "link": "log"}
