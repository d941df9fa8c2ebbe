"""One rule, measured on rows. Pages, commands, reports, studies and notebooks all read this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import pandas as pd

from fairviz.datasets.dataset import About
from fairviz.errors import InputError
from fairviz.evaluation.audit import Audit
from fairviz.evaluation.group_figures import Columns, group_frame
from fairviz.evaluation.impact import impact
from fairviz.evaluation.intervals import Ceiling, Estimate
from fairviz.evaluation.measurement import Measurement
from fairviz.evaluation.on_demand import OnDemand
from fairviz.evaluation.presentable import Presentable
from fairviz.evaluation.proxies import reordered_share
from fairviz.evaluation.recommendation import Recommendation, recommend
from fairviz.evaluation.sample import Sample
from fairviz.evaluation.segment_audit import SegmentFigures
from fairviz.evaluation.sweep import Sweep
from fairviz.inputs.checks import check_numbers
from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pair_places, pairs
from fairviz.rules.base import Rule
from fairviz.rules.options import Options, check_confidence, check_not_negative
from fairviz.rules.sketches import STEP_TAUS, bracket
from fairviz.system.progress import Progress, portion, silent

if TYPE_CHECKING:
    import plotly.graph_objects as go

MOST_PAIRS_AT_EVERY_STEP = 100

T = TypeVar("T")
Role = Literal["held-out", "choosing", "calibration"]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(OnDemand, Presentable):
    """What a fitted rule does on some rows. Get one from ``FairAdjuster.evaluate`` or ``fairviz.explore``.

    Everything is computed when first asked for, and nothing is refitted. As a notebook cell's last line, it
    shows the live slider and charts.

    Attributes
    ----------
    tau, epsilon : float
        The tolerance.
    gap, gap_before : float
        The widest pair's distance on these rows. If the rule holds within segments, in the widest segment.
    gap_interval : (low, high) or None
        Where the population's gap lies, over the central ``ranks``. None if these rows cannot tell.
    central_gap : float
        The gap on these rows over those ranks.
    metrics, metrics_before : dict
        Accuracy, under the names of the frontier's columns.
    by_group, by_segment, by_rank, by_pair : DataFrame
        The audit.
    total_change, relative_total_change : float
        What the rule adds to the sum of the scores, as an amount and as a share.
    median_change : float
        Of the sizes of everyone's changes.
    adjuster : FairAdjuster or BlindAdjuster
        The fitted rule at this tolerance.

    Examples
    --------
    >>> import fairviz
    >>> scores, groups = np.r_[0:10, 4:14], ["a"] * 10 + ["b"] * 10
    >>> adjuster = fairviz.FairAdjuster(epsilon=2).fit(scores, sensitive_features=groups)
    >>> result = adjuster.evaluate(scores, sensitive_features=groups)
    >>> result.gap_before, result.gap, result.at(tau=0).gap
    (4.0, 2.0, 0.0)
    """

    @classmethod
    def of(cls, sweep: Sweep, rule: Rule) -> "Evaluation":
        return cls(sweep, rule.calibration.tau_of(rule.epsilon) if rule.tau is None else rule.tau, rule)

    def at(self, tau: float | None = None, epsilon: float | None = None) -> "Evaluation":
        """The same fit and rows at another tolerance, given as ``tau`` or as ``epsilon``."""
        rule, found = self.sweep.solve(tau, epsilon)
        return replace(Evaluation.of(self.sweep, rule), chosen=self.chosen, _found=found)

    def as_chosen(self, chosen: bool = True) -> "Evaluation":
        return replace(self, chosen=chosen)

    def at_every_step(self) -> "Evaluation":
        """For a page with no Python behind it, where no exact solve follows a drag.

        Blind rules, and those of many groups or segments, would take too long. They come back as they are.
        """
        source = self.calibration
        if self.sweep.every_step or not source.keeps_order or source.n_pairs > MOST_PAIRS_AT_EVERY_STEP:
            return self
        return replace(self, sweep=replace(self.sweep, every_step=True), _found={})

    @property
    def sketches(self) -> list["Evaluation"]:
        """Sketches from exact parity to the original gap, for drawing a frontier."""
        return [self.sketch(tau) for tau in self.sweep.sketches.taus.tolist()]

    def prepare_sketches(self, progress: Progress = silent) -> None:
        """Do now, with progress, the slow work that a frontier or a slider would otherwise wait for."""
        self.sweep.sketches.prepare(portion(progress, 0, 0.6))
        sketches = self.sketches
        for done, sketch in enumerate(sketches):
            progress(0.6 + 0.4 * (done + 0.5) / len(sketches), "Measuring each tolerance")
            _ = sketch.after

    @property
    def anchors(self) -> list["Evaluation"]:
        """The few sketches at which intervals are drawn."""
        return [self.sketch(tau) for tau in self.sweep.anchor_taus.tolist()]

    @property
    def options(self) -> Options:
        return self.calibration.options

    @property
    def sample(self) -> Sample:
        return self.sweep.sample

    @property
    def about(self) -> About:
        return self.sweep.about

    @property
    def role(self) -> Role:
        return "calibration" if self.sweep.in_sample else "choosing" if self.chosen else "held-out"

    @property
    def names(self) -> tuple[str, ...]:
        """Of the groups that these rows have. Every array by group is in this order."""
        return self.sample.names

    @property
    def short_names(self) -> tuple[str, ...]:
        return self.sample.short_names

    @property
    def epsilon(self) -> float:
        return self.after.epsilon

    @property
    def before(self) -> Measurement:
        return self.sweep.raw

    @property
    def after(self) -> Measurement:
        return self._found.get("after") or self._measured(
            "after", self.sweep.measure.each, self.sweep.sketches.taus
        )

    @property
    def gap(self) -> float:
        return self.after.gap

    @property
    def gap_before(self) -> float:
        return self.before.gap

    @property
    def overall_gap(self) -> float:
        """The gap with segments ignored."""
        return self._number("overall_gap", lambda: float(self.sample.overall_gaps(self.rule).max()))

    @property
    def metrics(self) -> dict[str, float]:
        return self.after.metrics

    @property
    def metrics_before(self) -> dict[str, float]:
        return self.before.metrics

    @property
    def curves(self) -> Floats:
        """Each group's adjusted quantile curve on these rows, at even ranks and on the measured scale."""
        return self._measured("curves", self.sample.curves, self.sweep.curve_taus)

    @property
    def curves_before(self) -> Floats:
        return self.sweep.raw_curves

    @property
    def estimate(self) -> Estimate | None:
        """The intervals and the noise floor. None if ``sweep.shortage`` gives a reason."""
        if "estimate" in self._found or self.sweep.shortage:
            return self._found.get("estimate")
        return self._number(
            "estimate", lambda: self.sweep.uncertainty.estimate(self.rule), self.sweep.anchor_taus
        )

    @property
    def ceiling(self) -> Ceiling | Estimate | None:
        """The same where only the gap and its ceiling are wanted."""
        if not (self.exact or self.sweep.every_step) or "estimate" in self._found or self.sweep.shortage:
            return self.estimate
        return self._get("ceiling", lambda: self.sweep.uncertainty.ceiling(self.rule))

    @property
    def gap_interval(self) -> tuple[float, float] | None:
        return None if (found := self.estimate) is None else (found.gap_low, found.gap_high)

    @property
    def central_gap(self) -> float | None:
        return None if (found := self.ceiling) is None else found.central_gap

    @property
    def ranks(self) -> tuple[float, float] | None:
        """The lowest and highest rank, from 0 to 1, that intervals and recommendations cover."""
        return None if self.sweep.shortage else self.sweep.uncertainty.ranks

    @property
    def audit(self) -> Audit:
        return self._found.get("audit") or self._audited("audit", self.sweep.audit)

    @property
    def against_outcomes(self) -> Columns:
        """The columns of ``by_group`` that need the outcomes, if there are any."""
        if "against_outcomes" in self._found or not self.sample.has_outcomes:
            return self._found.get("against_outcomes", {})
        return self._audited("against_outcomes", self.sweep.outcome_audit)

    @property
    def median_change(self) -> float:
        return self._audited("median_change", self.sweep.audit.median_changes)

    @property
    def total_change(self) -> float:
        return self.audit.total_change

    @property
    def relative_total_change(self) -> float:
        return self.audit.relative_total_change

    @property
    def everyone(self) -> "Evaluation":
        """The same rule on every row that gets an adjusted score, held out or not: the one for totals."""
        sweep = self.sweep.of_everyone
        if sweep is self.sweep:
            return self
        if "everyone" not in self._found:
            found = {} if self.exact else sweep.sketched.get(self.tau, {})
            self._found["everyone"] = Evaluation(sweep, self.tau, self.solved, _found=found)
        return self._found["everyone"]

    @property
    def segment_figures(self) -> SegmentFigures:
        figures = self.sweep.segment_auditor.figures
        return self._number("segment_figures", lambda: figures(self.rule, not self.exact))

    @property
    def reordered(self) -> float:
        """The share of pairs within a group whose order is reversed. Only a blind rule has any."""
        return self._number("reordered", lambda: reordered_share(self.sample, self.rule))

    @property
    def proxy_auc(self) -> float | None:
        """How well the group probabilities, if there are any, predict the group: from 0.5 to 1."""
        return self.sweep.proxy_auc

    @property
    def by_group(self) -> pd.DataFrame:
        return group_frame(self.sample, self.audit.columns | self.against_outcomes)

    @property
    def by_segment(self) -> pd.DataFrame:
        return self.sweep.segment_auditor.frame(self.segment_figures)

    @property
    def by_rank(self) -> pd.DataFrame:
        return self._get("by_rank", lambda: impact(self.sample, self.rule, self.about.log_money)).copy()

    @property
    def changes_by_rank(self) -> pd.DataFrame:
        """The same without the errors."""
        find = partial(impact, self.sample, self.rule, self.about.log_money, with_errors=False)
        return self._get("changes_by_rank", find).copy()

    @property
    def by_pair(self) -> pd.DataFrame:
        tolerance = {"tau": self.calibration.tau_of(self.epsilon), "epsilon": self.epsilon}
        return pd.DataFrame(tolerance | self.pair_columns)

    @property
    def pair_columns(self) -> dict[str, np.ndarray]:
        """Those of ``by_pair`` that differ from pair to pair."""
        names, (first, second) = np.array(self.names, object), pairs(len(self.names))
        return {
            "first": names[first],
            "second": names[second],
            "calibration_gap": self.after.calibration_pairs[self._pairs],
            "gap": self.after.pairs,
            "binds": self._binds[self._pairs],
            "gap_before": self.before.pairs,
        }

    @property
    def binding_pairs(self) -> list[list[int]]:
        return np.transpose(pairs(len(self.names)))[self._binds[self._pairs]].tolist()

    @property
    def widest_pair(self) -> tuple[int, int]:
        """The two groups furthest apart on the calibration rows, before adjustment."""
        widest = self.calibration.baseline_pairs[self._pairs].argmax()
        first, second = pairs(len(self.names))
        return first.item(widest), second.item(widest)

    @property
    def adjuster(self) -> Any:
        from fairviz.estimators.loading import adjuster_of  # scikit-learn takes a second to load

        return adjuster_of(self.rule)

    def frontier(self, taus: Any = None, confidence: float | None = None) -> pd.DataFrame:
        """One row per τ, 101 by default, with the gaps and the accuracy. Those out of reach are left out.

        With ``confidence``, intervals and the noise floor are added, for the ranks from ``rank_low`` to
        ``rank_high``.
        """
        sweep, source = self.sweep, self.calibration
        asked = STEP_TAUS if taus is None else check_numbers("taus", np.atleast_1d(taus))
        check_not_negative("tau", float(asked.min(initial=0)))
        steps = asked[asked >= source.least_tau * (1 - 1e-9)]
        epsilons = np.maximum(steps * source.baseline_gap, source.least_epsilon)
        table = pd.DataFrame({"tau": steps, "epsilon": epsilons, **sweep.measure.frontier(epsilons)})
        if confidence is None:
            return table
        uncertainty = sweep.uncertainty_at(check_confidence(confidence))
        if sweep.shortage:
            raise InputError(sweep.shortage)
        estimates = pd.DataFrame([vars(uncertainty.estimate(source.solve(e))) for e in epsilons.tolist()])
        low, high = uncertainty.ranks
        return table.assign(**estimates, rank_low=low, rank_high=high)

    def recommend(
        self,
        *,
        max_gap: float | None = None,
        max_extra_error: float | None = None,
        max_total_change: float | None = None,
        confidence: float | None = None,
    ) -> Recommendation:
        """The τ for one of the three limits, or the reason why there is none."""
        level = self.sweep.confidence if confidence is None else check_confidence(confidence)
        return recommend(self.sweep, level, max_gap, max_extra_error, max_total_change)

    def plot(self, chart: str = "curves") -> "go.Figure":
        """A plain Plotly figure: "curves", "difference", "densities", "frontier" or "segments"."""
        from fairviz.plotting.figures import figure_of

        return figure_of(self, chart)

    def __repr__(self) -> str:
        return (
            f"<Evaluation at tau={self.tau:.3g}: gap {self.gap_before:.4g} before and {self.gap:.4g} after, "
            f"on {len(self.sample):,} {self.role} rows in {len(self.names)} groups>"
        )

    def remembered(self, name: str, compute: Callable[["Evaluation"], T]) -> T:
        """``compute(self)``, worked out once for this fit, these rows and this tolerance."""
        return self._get(f"{name}, {self.role}", lambda: compute(self))

    @property
    def _binds(self) -> np.ndarray:
        """Between solved sketches, the pairs that bind at the tighter and are still at the tolerance."""
        if self.exact or self.tau in self.sweep.sketches.taus.tolist():
            return self._get("binds", lambda: self.rule.binds)
        solved, now = self.sweep.sketches.taus, self.after
        tighter = self.sketch(float(solved[bracket(solved, self.tau)[0]]))
        return tighter._binds & (now.calibration_pairs >= now.epsilon * (1 - 1e-3))

    @property
    def _pairs(self) -> np.ndarray:
        return pair_places(tuple(self.sample.present), len(self.calibration.group_index.labels))
