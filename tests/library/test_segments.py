"""The tolerance held within segments, judged on each segment's adjusted rows."""

import numpy as np
import pytest

from fairviz import FairAdjuster, wasserstein_gap
from tests.library.samples import NORMS, incomes


def payroll(n_rows=1_500, n_grades=4):
    """Grades of falling size and rising pay, in which the gap points either way."""
    pay, groups = incomes(0, (n_rows // 2, 2 * n_rows // 5, n_rows // 10))
    sizes = np.linspace(2, 1, n_grades)
    grades = np.random.default_rng(1).choice(n_grades, n_rows, p=sizes / sizes.sum())
    return pay**0.5 * (1 + grades / n_grades) * 1.3 ** ((groups == 0) * (-1) ** grades), groups, grades


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("tau", [0, 0.4])
@pytest.mark.parametrize(
    ("settings", "weighted"),
    [
        ({}, False),
        ({}, True),
        ({"direction": "up"}, True),
        ({"max_relative_change": 1}, False),
        ({"link": "log", "kind": "money"}, True),
        ({"cost": "observed"}, False),
        ({"ties": "split"}, False),
    ],
)
def test_every_segment_meets_the_tolerance(norm, tau, settings, weighted):
    pay, groups, grades = payroll()
    pay, random = pay.round(-1) + 10, np.random.default_rng(2)
    weights = random.uniform(1, 5, len(pay)) if weighted else np.ones(len(pay))
    adjuster = FairAdjuster(norm, tau, **settings)
    adjusted = adjuster.fit_transform(
        pay,
        pay + random.normal(0, 30, len(pay)),
        sensitive_features=groups,
        control_features=grades,
        sample_weight=weights,
    )
    scale = np.log if "link" in settings else np.asarray
    before, after = (
        max(
            wasserstein_gap(
                scale(x[rows]), sensitive_features=groups[rows], norm=norm, sample_weight=weights[rows]
            )
            for rows in grades == np.arange(4)[:, None]
        )
        for x in (pay, adjusted)
    )
    assert adjuster.baseline_gap_ == pytest.approx(before)
    assert adjuster.rule_.calibration_pairs.max() == pytest.approx(after, abs=1e-3 * before)
    assert after <= max(tau + 1e-3, 0.02) * before
    assert "direction" not in settings or (adjusted >= pay).all()


def test_each_segment_is_solved_alone():
    pay, groups, grades = payroll()
    within = FairAdjuster(tau=0.3).fit(pay, sensitive_features=groups, control_features=grades)
    new = 1.2 * pay
    together = within.transform(new, sensitive_features=groups, control_features=grades)
    for rows in grades == np.arange(4)[:, None]:
        alone = FairAdjuster(epsilon=within.epsilon_).fit(pay[rows], sensitive_features=groups[rows])
        np.testing.assert_array_equal(
            together[rows], alone.transform(new[rows], sensitive_features=groups[rows])
        )


def test_thin_groups_are_left_alone_in_any_of_200_segments():
    pay, groups, grades = payroll(14_000, 200)
    adjuster = FairAdjuster(tau=0)
    adjusted = adjuster.fit_transform(pay, sensitive_features=groups, control_features=grades)
    cells = grades * 3 + groups
    thin = np.bincount(cells)[cells] < 10
    assert thin.any() and (adjusted == pay)[thin].all() and (adjusted != pay)[~thin].mean() > 0.95
    calibration = adjuster.rule_.calibration
    assert [
        not calibration.adjusts(grade, group) for grade, group in zip(grades, groups, strict=True)
    ] == list(thin)


def test_a_stack_matches_its_rules_in_every_cell():
    pay, groups, grades = payroll(400)
    calibration = (
        FairAdjuster().fit(pay, sensitive_features=groups, control_features=grades).rule_.calibration
    )
    stack = calibration.solve_many(np.array([0, 0.5, 1]) * calibration.baseline_gap)
    rule = calibration.rule(0.5)
    np.testing.assert_allclose(stack.calibration_pairs[1], rule.calibration_pairs)
    for cell in np.ndindex(4, 3):
        np.testing.assert_allclose(stack.map_for(*cell)(pay)[1], rule.map_for(*cell)(pay))


def test_what_cannot_be_done_within_segments_is_refused():
    pay, groups, grades = payroll()
    adjuster = FairAdjuster().fit(pay, sensitive_features=groups, control_features=grades)
    with pytest.raises(ValueError, match="control_features has a segment unseen at fit in 1 row: 7"):
        adjuster.transform([200], sensitive_features=[0], control_features=[7])
    with pytest.raises(ValueError, match="needs control_features"):
        adjuster.transform([200], sensitive_features=[0])
    for segments, settings, message in [
        (np.arange(len(pay)) % 201, {}, "limit is 200 segments"),
        (np.arange(len(pay)) % 200, {}, "No segment .* has two groups of 10 rows"),
        (grades, {"n_quantiles": 100_000}, "groups and segments must be at most"),
        (grades, {"max_change": 1}, "out of reach under max_change=1"),
    ]:
        with pytest.raises(ValueError, match=message):
            FairAdjuster(**settings).fit(pay, sensitive_features=groups, control_features=segments)
