"""Several models on the same rows, each adjusted to one common gap."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from propcache import cached_property

from fairviz.datasets.dataset import Scored
from fairviz.errors import InputError
from fairviz.evaluation.blending import blends
from fairviz.evaluation.paired import PairedErrors
from fairviz.evaluation.phrases import level
from fairviz.evaluation.pipeline import fit_and_evaluate
from fairviz.evaluation.presentable import Presentable
from fairviz.evaluation.result import Evaluation
from fairviz.numerics.curves import Floats
from fairviz.rules.declared import DEFAULT_TAU
from fairviz.rules.options import Options, check_not_negative
from fairviz.rules.sketches import FRAME_TAUS, bracket
from fairviz.system.progress import Progress, portion, silent

if TYPE_CHECKING:
    import plotly.graph_objects as go

MOST_MODELS = 8
NOTABLY_WIDER = 0.1  # as a share of the largest original gap
_ANCHOR_TAUS = FRAME_TAUS[::3]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Presentable):
    """Models measured on the same held-out rows, at one tolerance. Get one from ``fairviz.compare``.

    Attributes
    ----------
    epsilon : float
        The common tolerance. A model whose gap is within it already is not adjusted.
    tau : float
        The same, as a share of the largest of the models' calibration gaps.
    results : dict of Evaluation
        Each model there, by name.
    table : DataFrame
        A row per model: its gap and accuracy before and after, and ``extra_error`` over the leader's, with a
        paired interval.
    best : str or None
        The model that is more accurate than every other, or None if these rows cannot tell.
    sentence : str
        The finding, in words.
    """

    fits: Mapping[str, Evaluation]
    tau: float
    exact: bool = True  # otherwise blended from rough solves, for a drag
    _shared: dict[Any, Any] = field(default_factory=dict)  # what is worked out once for all tolerances

    def at(self, tau: float | None = None, epsilon: float | None = None) -> "Comparison":
        """The same models at another common tolerance, given as ``tau`` or as ``epsilon``."""
        if tau is not None and epsilon is not None:
            raise InputError("Give tau or epsilon, not both.")
        if epsilon is not None:
            tau = check_not_negative("epsilon", epsilon) / (self.baseline_gap or 1.0)
        if tau is None:
            least = max(fit.calibration.least_epsilon for fit in self.fits.values())
            tau = max(DEFAULT_TAU, least / (self.baseline_gap or 1.0))
        return replace(self, tau=check_not_negative("tau", tau), exact=True)

    def at_every_step(self) -> "Comparison":
        """As ``Evaluation.at_every_step``."""
        return Comparison({name: fit.at_every_step() for name, fit in self.fits.items()}, self.tau)

    def sketch(self, tau: float) -> "Comparison":
        """A quick stand-in for ``at``, for a drag."""
        return replace(self, tau=tau, exact=False)

    @property
    def baseline_gap(self) -> float:
        return max(fit.calibration.baseline_gap for fit in self.fits.values())

    @property
    def epsilon(self) -> float:
        return self.tau * self.baseline_gap

    @property
    def first(self) -> Evaluation:
        """Any model's, for what they share: the groups, the rows and the units."""
        return next(iter(self.fits.values()))

    @cached_property
    def results(self) -> dict[str, Evaluation]:
        """A model that cannot reach the tolerance is at its tightest."""

        def at_common_gap(fit: Evaluation) -> Evaluation:
            source = fit.calibration
            tau = min(max(source.tau_of(self.epsilon), source.least_tau), 1.0)
            return fit.at(tau) if self.exact else fit.sketch(tau)

        return {name: at_common_gap(fit) for name, fit in self.fits.items()}

    @cached_property
    def in_reach(self) -> list[str]:
        """The models that can meet the tolerance. Only they compete."""
        return [
            n for n, fit in self.fits.items() if fit.calibration.least_epsilon * (1 - 1e-9) <= self.epsilon
        ]

    @cached_property
    def leader(self) -> str:
        """The model of least error on these rows: on those that the intervals cover, if there are any."""
        found = self.differences
        errors = [one.after.error for one in self.results.values()] if found is None else found[:, 0, 0]
        return min(self.in_reach or self.fits, key=dict(zip(self.fits, errors, strict=True)).__getitem__)

    @cached_property
    def differences(self) -> Floats | None:
        """``[k, m]`` is model k's error less model m's, then its interval. None if these rows give none."""
        if self.first.sweep.shortage:
            return None
        if self.exact or self.first.sweep.every_step:
            return self._paired_differences()
        place, share = bracket(_ANCHOR_TAUS, min(self.tau, 1.0))
        ends = list(map(self._anchor, _ANCHOR_TAUS[place : place + 2].tolist()))
        return blends(ends, np.array([share]))[0]

    @property
    def ranks(self) -> tuple[float, float] | None:
        """The lowest and highest rank, from 0 to 1, that the paired intervals cover."""
        return None if self.first.sweep.shortage else self._paired.ranks

    @property
    def contenders(self) -> list[str]:
        """The leader, then the models that these rows cannot tell from it."""
        names, leader, found = list(self.fits), self.leader, self.differences
        others = [name for name in self.in_reach if name != leader]
        if found is not None:
            others = [name for name in others if found[names.index(name), names.index(leader), 1] <= 0]
        return [leader, *others]

    @property
    def best(self) -> str | None:
        return self.leader if self.in_reach and len(self.contenders) == 1 else None

    @property
    def table(self) -> pd.DataFrame:
        def row(name: str, result: Evaluation) -> dict[str, Any]:
            before = {f"{metric}_before": value for metric, value in result.metrics_before.items()}
            gaps = {"tau": result.tau, "gap_before": result.gap_before, "gap": result.gap}
            return {**gaps, "in_reach": name in self.in_reach, **before, **result.metrics}

        table = pd.DataFrame([row(*one) for one in self.results.items()], pd.Index(self.fits, name="model"))
        columns = ["extra_error", "extra_error_low", "extra_error_high"]
        table[columns] = (
            np.nan if self.differences is None else self.differences[:, list(self.fits).index(self.leader)]
        )
        return table.drop(columns="rms_change_before")

    @property
    def sentence(self) -> str:
        leader, *others = (f"“{name}”" for name in self.contenders)
        sure = f"{level(self.first.sweep.confidence)} confidence"
        if not self.in_reach:
            return "No model can reach this gap within the limits."
        if len(self.in_reach) == 1:
            return f"Only {leader} can reach this gap within the limits."
        if not self.first.sample.has_outcomes:
            return f"At this gap, {leader} needs the least change. Accuracy needs outcomes."
        if not others:
            return f"At this gap, {leader} is the most accurate, with {sure}.{self._fairer_rival}"
        listed = others[0] if len(others) == 1 else f"{', '.join(others[:-1])} or {others[-1]}"
        return f"At this gap, {leader} is ahead, but these rows cannot tell it from {listed} with {sure}."

    def frontier(self, taus: Any = None) -> pd.DataFrame:
        """Each model's frontier, one under another, with a ``model`` column. Here τ is of its own gap."""
        frames = {name: fit.frontier(taus) for name, fit in self.fits.items()}
        return pd.concat(frames, names=["model"]).reset_index("model").reset_index(drop=True)

    def plot(self) -> "go.Figure":
        """A plain Plotly figure of the frontiers on shared axes."""
        from fairviz.plotting.figures import comparison_figure

        return comparison_figure(self)

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.fits)} models at epsilon={self.epsilon:.4g}. {self.sentence}>"

    @property
    def _fairer_rival(self) -> str:
        """The common gap is set on the calibration rows, so a win can come with a wider gap on these."""
        gaps = {name: self.results[name].gap for name in self.in_reach}
        rival = min(gaps, key=gaps.__getitem__)
        if gaps[self.leader] - gaps[rival] <= NOTABLY_WIDER * self.baseline_gap:
            return ""
        return f" But on these rows “{rival}” leaves a smaller gap."

    def _anchor(self, tau: float) -> Floats:
        if tau not in self._shared:
            self._shared[tau] = self.sketch(tau)._paired_differences()
        return self._shared[tau]

    def _paired_differences(self) -> Floats:
        return self._paired.differences([one.rule for one in self.results.values()])

    @property
    def _paired(self) -> PairedErrors:
        if "paired" not in self._shared:
            samples = [fit.sample for fit in self.fits.values()]
            self._shared["paired"] = PairedErrors(samples, self.first.sweep.confidence)
        return self._shared["paired"]


def check_model_count(n_models: int) -> None:
    if not 2 <= n_models <= MOST_MODELS:
        raise InputError(f"A comparison takes 2 to {MOST_MODELS} different models, not {n_models}.")


def fit_and_compare(
    models: Mapping[str, Scored],
    options: Options,
    *,
    tau: float | None = None,
    epsilon: float | None = None,
    progress: Progress = silent,
    **more: Any,
) -> Comparison:
    """The models must share their rows and split. ``more`` goes to ``fit_and_evaluate``."""
    check_model_count(len(models))
    fits: dict[str, Evaluation] = {}
    for name, scored in models.items():
        own = portion(progress, len(fits) / len(models), (len(fits) + 1) / len(models))
        own(0, f"Fitting {name}")
        fits[name] = fit_and_evaluate(scored, options, progress=own, **more)
    return Comparison(fits, DEFAULT_TAU).at(tau, epsilon)
