"""What a rule that is blind to the group leans on, and what it disturbs."""

import numpy as np

from fairviz.evaluation.sample import Sample
from fairviz.numerics.metrics import auc_contributions
from fairviz.rules.base import Rule

SAMPLED_PAIRS = 100_000  # which gives the share to within about 0.003


def reordered_share(sample: Sample, rule: Rule) -> float:
    """Among pairs of people in one group with different scores, the share whose order the rule reverses."""
    generator = np.random.default_rng(sample.calibration.options.random_state)
    reversed_pairs = unequal_pairs = 0
    shares = sample.cell_totals / sample.cell_totals.sum()
    for cell, adjusted, share in zip(sample.cells, sample.adjust(rule), shares, strict=True):
        rows = cell.rows
        drawn = generator.random((2, int(share * SAMPLED_PAIRS) + 1))
        first, second = np.searchsorted(rows.cumulative, drawn * rows.total)
        before = np.sign(rows.scores[first] - rows.scores[second])
        reversed_pairs += int(np.count_nonzero(before * (adjusted[first] - adjusted[second]) < 0))
        unequal_pairs += int(np.count_nonzero(before))
    return reversed_pairs / max(unequal_pairs, 1)


def proxy_auc(sample: Sample) -> float | None:
    """How well the probabilities tell each group from the rest, averaged over groups: 0.5 is chance."""
    rows = sample.rows
    if rows.group_probabilities is None:
        return None

    def auc(code: int) -> float:
        assert rows.group_probabilities is not None
        is_member = (rows.groups.codes == code).astype(float)
        contributions = auc_contributions(rows.group_probabilities[:, code], is_member, rows.weights)
        return float(np.average(contributions, weights=rows.weights))

    return float(np.mean(list(map(auc, sample.present))))
