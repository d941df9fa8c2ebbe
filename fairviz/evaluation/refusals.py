"""Why no tolerance can promise a wanted gap."""

import numpy as np

from fairviz.evaluation.intervals import Uncertainty
from fairviz.numerics.curves import SortedGroup
from fairviz.rules.base import Rule


def why_gap_stays(uncertainty: Uncertainty, best: Rule, max_gap: float) -> str:
    """One sentence on what holds up the bound on the gap under the ``best`` rule."""
    source, found = best.calibration, uncertainty.estimate(best)
    if source.least_epsilon > max_gap and found.central_gap > max_gap:
        if source.keeps_order:
            return "The limits on a person's change allow no smaller gap."
        return "The group probabilities tell too little about the groups for the gap to close further."
    if _gap_from_ties(uncertainty, best) > found.gap_ceiling / 2:
        return (
            "Many people share each score, so the scores rise in steps that the groups reach at slightly "
            "different ranks, which inflates W2 and W∞ but not W1."
        )
    # The allowance is never negative, and takes a second set of resamples.
    if found.gap_low > best.epsilon and found.gap_low > best.epsilon + uncertainty.fit_allowance(best):
        return "The rule closes much less of the gap on these rows than on those that it was fitted on."
    if found.gap_low > max(max_gap, source.least_epsilon):
        return "The rule carries the noise of the rows that it was fitted on, so a gap remains on new people."
    fit_noise = found.noise_floor * (uncertainty.people / uncertainty.fit_people)[uncertainty.smallest] ** 0.5
    if max_gap < fit_noise:
        return f"That limit is below the noise, both of the fit and of the test: {uncertainty.thinnest}."
    return f"There are too few rows to show a gap that small: {uncertainty.thinnest}."


def _gap_from_ties(uncertainty: Uncertainty, rule: Rule) -> float:
    """The gap that steps between large ties leave when each is missed by a typical error in rank."""
    norm, cells = uncertainty.sample.norm, uncertainty.sample.adjusted_cells(rule)
    if norm == 1:
        return 0.0

    def left(cell: SortedGroup, slip: float) -> float:
        lasts = np.flatnonzero(np.diff(cell.scores))
        ranks = cell.cumulative[lasts] / cell.total
        is_large = np.diff(ranks, prepend=0, append=1) > max(slip, 2.5 / len(cell))
        is_central = (ranks > uncertainty.ranks[0]) & (ranks < uncertainty.ranks[1])
        steps = np.diff(cell.scores)[lasts][is_large[1:] & is_large[:-1] & is_central]
        return float(steps.max(initial=0) if norm == np.inf else np.sqrt(slip * steps @ steps))

    places = (place for places in uncertainty.compared for place in places)
    return max(left(cells[place], uncertainty.people[place] ** -0.5) for place in places)
