"""Rules that learn from groups, and then need only a score and estimated group probabilities."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from propcache import cached_property

from fairviz.errors import InputError, count
from fairviz.inputs.groups import FileColumns, Groups, Members, Rows
from fairviz.numerics.blind_search import BlindSearch
from fairviz.numerics.blind_shifts import shifted
from fairviz.numerics.curves import Floats, blended, curves_of
from fairviz.numerics.losses import loss_named
from fairviz.rules.base import Calibration, Rule
from fairviz.rules.fitting import prepare
from fairviz.rules.options import Options
from fairviz.rules.provenance import ScoreWords
from fairviz.rules.sketches import bracket
from fairviz.system.progress import Progress, silent

MOST_BLIND_GROUPS = 10
ROUNDING = 0.005  # per column: probabilities saved with two decimals need not sum to exactly 1
SLACK = 5e-4  # the share of a tolerance that may go unused
MOST_REFINEMENTS = 20
CURVE_RANKS = 100


def calibrate_blind(
    rows: Rows,
    options: Options,
    members: Members | None = None,
    columns: FileColumns | None = None,
    words: ScoreWords | None = None,
    progress: Progress = silent,
) -> "BlindCalibration":
    """As ``calibrate``, for rows with a column of probabilities for each of their groups."""
    groups, common = prepare(rows, options, "blind", members, columns, words)
    if len(groups) > MOST_BLIND_GROUPS:
        raise InputError(
            f"A blind rule takes at most {MOST_BLIND_GROUPS} groups, not {len(groups)}. "
            "Pool the smaller ones."
        )
    probabilities = check_probabilities(rows.group_probabilities, len(groups))
    search = BlindSearch(
        groups, [probabilities[group.places] for group in groups], options.norm, loss_named(options.loss)
    )
    chain, chain_pairs = search.chain(progress)
    return BlindCalibration(
        **common,
        knots=search.knots,
        chain=chain,
        chain_pairs=chain_pairs,
        sizes=np.array([group.effective_size for group in groups]),
        curves=curves_of(groups, CURVE_RANKS),
        search=search,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class BlindCalibration(Calibration):
    """A chain of rules of ever smaller gap. Any tolerance lies between two of them."""

    keeps_order: ClassVar[bool] = False

    knots: Floats  # rising, on the measured scale
    chain: Floats  # shape (rules, groups, knots). The first moves nobody.
    chain_pairs: Floats  # shape (rules, pairs): their calibration gaps
    sizes: Floats  # each group's effective calibration rows
    curves: Floats  # their scores at evenly spaced ranks
    search: BlindSearch | None = field(default=None, repr=False)  # holds the rows, so it is never saved

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"search": None}

    @property
    def baseline_pairs(self) -> Floats:
        return self.chain_pairs[0]

    @property
    def is_quick(self) -> bool:
        return False

    @property
    def least_epsilon(self) -> float:
        return float(self._chain_gaps[-1])

    def fit_size(self, segment: int, group: int) -> float:
        return float(self.sizes[group])

    def fit_curve(self, segment: int, group: int) -> Floats:
        return self.curves[group]

    def solve(self, epsilon: float, rough: bool = False) -> "BlindRule":
        if epsilon >= self.baseline_gap or len(self.chain) == 1:
            return replace(self._chained(0), epsilon=epsilon)
        aim = max(epsilon * (1 - SLACK / 2), self.least_epsilon)
        place, _ = bracket(-self._chain_gaps, -aim)
        loose, tight = self._chained(place), self._chained(place + 1)
        # The gap is nearly linear between neighbours, so false position takes a step or two.
        for _ in range(MOST_REFINEMENTS):
            between = loose.blend(tight, (loose.epsilon - aim) / (loose.epsilon - tight.epsilon))
            if self.search is None:
                return replace(between, epsilon=epsilon)
            trial = self.search.trial(between.shifts)
            found = self._rule(trial.shifts, trial.pair_gaps)
            loose, tight = (found, tight) if found.epsilon > epsilon else (loose, found)
            if tight.epsilon >= epsilon * (1 - SLACK):
                break
        return replace(tight, epsilon=epsilon)

    def matched(self, rows: Rows) -> Rows:
        """Probabilities follow the rows' own labels where those are all the groups, or else this rule's."""
        probabilities = check_probabilities(rows.group_probabilities, len(self.group_index.labels))
        recoded = super().matched(rows)
        labels = rows.groups.labels
        places = self.group_index.lookup(replace(rows.groups, codes=np.arange(len(labels))))
        if sorted(places) != list(range(probabilities.shape[1])) or (np.diff(places) > 0).all():
            return recoded
        return replace(recoded, group_probabilities=probabilities[:, np.argsort(places)])

    def ungrouped(self, scores: Floats, probabilities: Floats) -> Rows:
        """Rows to ``apply`` a rule to, whose groups are unknown. Columns are in this rule's order."""
        labels = self.group_index.labels
        nobody = Groups(np.full(len(scores), -1, np.int8), labels)
        return Rows(scores, nobody, group_probabilities=check_probabilities(probabilities, len(labels)))

    @cached_property
    def _chain_gaps(self) -> Floats:
        return self.chain_pairs.max(axis=1)

    def _chained(self, place: int) -> "BlindRule":
        return self._rule(self.chain[place], self.chain_pairs[place])

    def _rule(self, shifts: Floats, pair_gaps: Floats) -> "BlindRule":
        return BlindRule(calibration=self, epsilon=float(pair_gaps.max()), shifts=shifts, pair_gaps=pair_gaps)


@dataclass(frozen=True, eq=False, kw_only=True)
class BlindRule(Rule):
    calibration: BlindCalibration
    shifts: Floats  # shape (groups, knots)
    pair_gaps: Floats  # on the calibration rows

    @property
    def calibration_pairs(self) -> Floats:
        return self.pair_gaps

    def adjust(self, rows: Rows, batch: int = 0) -> Floats:
        assert rows.group_probabilities is not None
        return shifted(self.calibration.knots, self.shifts, rows.scores, rows.group_probabilities)

    def blend(self, other: Self, share: float) -> Self:
        return replace(
            self,
            epsilon=blended(self.epsilon, other.epsilon, share),
            shifts=blended(self.shifts, other.shifts, share),
            pair_gaps=blended(self.pair_gaps, other.pair_gaps, share),
        )


def check_probabilities(probabilities: Floats | None, n_groups: int) -> Floats:
    if probabilities is None:
        raise InputError("A rule that is blind to the group needs group_probabilities.")
    if probabilities.shape[1] != n_groups:
        raise InputError(
            f"group_probabilities must have a column for each of the {n_groups} groups, "
            f"but has {count(probabilities.shape[1], 'column')}."
        )
    if bad := int((~((probabilities >= 0) & (probabilities <= 1 + 1e-6)).all(axis=1)).sum()):
        raise InputError(f"group_probabilities must lie between 0 and 1, but do not in {count(bad)}.")
    if bad := int((np.abs(probabilities.sum(axis=1) - 1) > ROUNDING * n_groups + 1e-9).sum()):
        raise InputError(f"group_probabilities must sum to 1 in each row, but do not in {count(bad)}.")
    return probabilities
