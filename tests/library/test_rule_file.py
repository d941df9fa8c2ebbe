import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairviz
from fairviz import FairAdjuster
from fairviz.errors import InputError
from tests.library.samples import sample

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "rule-version-1.json"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"norm": "inf", "epsilon": 0.1},
        {"ties": "split", "random_state": 5},
        {"cost": "observed", "bounds": (0, None)},
        {"link": "sigmoid"},
    ],
)
@pytest.mark.parametrize(
    "labels",
    [(0, 1, 2), ("1", 1, 2.5), (datetime.date(2020, 1, 1), True, "é"), (("a", 1), ("a", 2), ("b", 1))],
)
def test_a_round_trip_changes_nothing(tmp_path, options, labels):
    scores, outcomes, codes = sample(0, (30, 40, 50), decimals=1)
    groups = [labels[code] for code in codes]
    saved = FairAdjuster(**options).fit(scores, outcomes, sensitive_features=groups)
    saved.save(tmp_path / "rule.json")
    loaded = fairviz.load(tmp_path / "rule.json")
    for new in (scores, 3 * scores + 0.01):
        np.testing.assert_array_equal(*(a.transform(new, sensitive_features=groups) for a in (saved, loaded)))
    assert (loaded.epsilon_, loaded.baseline_gap_, loaded.norm) == (
        saved.epsilon_,
        saved.baseline_gap_,
        saved.norm,
    )
    if "cost" not in options:
        pd.testing.assert_frame_equal(
            *(a.frontier(scores, sensitive_features=groups, taus=[0.2]) for a in (saved, loaded))
        )


def test_version_1_opens():
    assert fairviz.load(VERSION_1).transform([5, 9, 11], sensitive_features=["a", "b", "a"]).tolist() == [
        6,
        8,
        11,
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "format version 2"),
        ('"epsilon":2.0', '"epsilon":1.0', "do not meet its tolerance"),
        ('"scores":[0.0', '"scores":[5.0', "out of order"),
        ('"scores":[0.0', '"scores":[NaN', "groups.0.scores.0"),
        ('"scores":[0.0,', '"scores":[', "differ in number"),
        ('"members":["b"]', '"members":["a"]', "two groups"),
        ('"squared"', '"cubed"', "loss must be"),
        ("}]}", "", "Invalid JSON"),
    ],
)
def test_a_damaged_rule_is_refused(tmp_path, old, new, message):
    (tmp_path / "rule.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        fairviz.load(tmp_path / "rule.json")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data())
def test_any_edit_is_refused_or_gives_an_ordered_rule(tmp_path_factory, data):
    document = node = json.loads(VERSION_1.read_text())
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key]) or data.draw(st.integers(0, 4)) == 0:
            break
        node = node[key]
    node[key] = data.draw(JSON)
    path = tmp_path_factory.getbasetemp() / "edited.json"
    path.write_text(json.dumps(document))
    try:
        rule = fairviz.load(path).rule_
    except InputError as error:
        assert str(error).startswith("edited.json is not a usable fairviz rule")
    else:
        adjusted = rule.maps[0](np.linspace(-50, 50, 99))
        assert np.isfinite(adjusted).all() and (np.diff(adjusted) >= 0).all()
