import numpy as np
import pytest

from fairviz.inputs.groups import LONGEST_NAME, shortened
from fairviz.numerics.densities import Smoother
from fairviz.plotting.chart import colour, colours


def test_groups_on_one_chart_never_share_a_colour():
    hues = colours([0, 1, 8, 16, 17])
    assert len(set(hues.values())) == 5
    assert (hues[0], hues[1]) == (colour(0), colour(1))


def test_long_names_are_cut_and_stay_distinct():
    names = shortened(("short", "x" * 99 + "a" + "y" * 99, "x" * 99 + "b" + "y" * 99))
    assert names[0] == "short" and len(set(names)) == 3
    assert max(map(len, names)) < LONGEST_NAME + 6


def test_a_density_of_probabilities_keeps_its_mass_between_0_and_1():
    curve = np.sort(np.random.default_rng(0).beta(0.4, 0.4, 2000))
    smoother = Smoother(curve[None], (curve[0], curve[-1]), (0, 1))
    assert smoother.grid[[0, -1]].tolist() == [0, 1]
    assert np.trapezoid(smoother.density(curve), smoother.grid) == pytest.approx(1, abs=0.01)


def test_a_numeric_code_is_named_as_a_group():
    assert shortened(("3", "-1", "18-25")) == ("Group 3", "Group -1", "18-25")
