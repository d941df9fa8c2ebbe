import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairviz
from fairviz import BlindAdjuster, FairAdjuster
from fairviz.errors import InputError
from fairviz.rules.json_format import load_rule, read_rule, rule_digest, rule_json
from tests.library.samples import sample

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the calibration range")

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "rule-version-1.json"
# Rules that the first release saved, with what it made of some scores.
RELEASED = json.loads(VERSION_1.with_name("version-1-results.json").read_text())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"norm": "inf", "epsilon": 0.1},
        {"ties": "split", "random_state": 5},
        {"cost": "observed", "bounds": (0, None)},
        {"link": "sigmoid"},
        {"direction": "up", "max_change": 3, "kind": "money", "n_quantiles": 20},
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
    results = [a.evaluate(scores, sensitive_features=groups) for a in (saved, loaded)]
    assert results[0].gap == results[1].gap and len(results[1].by_pair) == 3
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


@pytest.mark.parametrize("case", RELEASED.values(), ids=RELEASED)
def test_version_1_gives_its_results_to_the_last_digit_even_when_saved_again(tmp_path, case):
    (path := tmp_path / "rule.json").write_text(json.dumps(case["rule"]))
    for version in (1, 2):
        assert json.loads(path.read_text())["version"] == version
        loaded = fairviz.load(path)
        assert loaded.transform(case["scores"], sensitive_features=case["groups"]).tolist() == case["results"]
        loaded.save(path)


def test_version_1_matches_its_columns_by_name(tmp_path):
    case = RELEASED["named-columns"]
    (tmp_path / "rule.json").write_text(json.dumps(case["rule"]))
    swapped = pd.DataFrame(case["groups"], columns=["female", "minority"])[["minority", "female"]]
    found = fairviz.load(tmp_path / "rule.json").transform(case["scores"], sensitive_features=swapped)
    assert found.tolist() == case["results"]


def fitted(kind, sizes=(25, 35)):
    """An adjuster, and the arguments of its ``transform``."""
    logs, _, groups = sample(1, sizes)
    random = np.random.default_rng(0)
    given = {"scores": np.exp(logs).round(), "sensitive_features": pd.Series(groups, name="sex")}
    fitting = {"sample_weight": random.uniform(1, 3, len(logs))}
    if kind == "blind":
        chance = (0.2 + 0.6 * groups + random.normal(0, 0.1, len(logs))).clip(0, 1)
        fitting["sensitive_features"] = given.pop("sensitive_features")
        given["group_probabilities"] = np.column_stack([1 - chance, chance])
        return BlindAdjuster(tau=0.9, link="log").fit(**given, **fitting), given
    if kind == "segments":
        given["control_features"] = pd.Series(
            np.where(np.arange(len(logs)) < 5, "thin", "wide"), name="grade"
        )
    return FairAdjuster(link="log", direction="up").fit(**given, **fitting), given


KINDS = ["overall", "segments", "blind"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_rule_comes_back_whole(tmp_path, kind):
    saved, given = fitted(kind, (2_300, 400))
    (path := tmp_path / "rule.json").write_text(rule_json(saved.rule_, note="For the March review"))
    np.testing.assert_array_equal(fairviz.load(path).transform(**given), saved.transform(**given))
    rule = load_rule(path)
    assert rule.note == "For the March review" and rule.calibration.group_index.columns == ("sex",)
    assert rule_json(rule) == path.read_text()
    assert rule.calibration.provenance.fairviz_version and rule.calibration.link.offset == 0.5
    cell = 1 if kind == "segments" else -1, 1
    assert 350 < rule.calibration.fit_size(*cell) == saved.rule_.calibration.fit_size(*cell) < 400
    again, first = (one.calibration.rule(0.95).calibration_pairs for one in (rule, saved.rule_))
    assert again == pytest.approx(first, rel=0.01 if kind == "blind" else 1e-12)


def test_the_digests_name_the_rule_and_its_data():
    scores, _, groups = sample(0, (30, 40))
    first, shuffled, looser, edited = (
        FairAdjuster(tau=tau).fit(s, sensitive_features=g).rule_
        for tau, s, g in [
            (0.5, scores, groups),
            (0.5, scores[::-1], groups[::-1]),
            (0.6, scores, groups),
            (0.5, np.r_[scores[:-1], 0.0], groups),
        ]
    )
    noted = read_rule(rule_json(first, note="Approved").encode(), "rule.json")
    assert rule_digest(first) == rule_digest(shuffled) == rule_digest(noted) != rule_digest(looser)
    data = [rule.calibration.provenance.data_digest for rule in (first, shuffled, looser, noted, edited)]
    assert len(set(data[:4])) == 1 and data[4] != data[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":3', "format version 3"),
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


@pytest.fixture(scope="module", params=["version 1", *KINDS])
def saved_text(request):
    return (
        VERSION_1.read_text() if request.param == "version 1" else rule_json(fitted(request.param)[0].rule_)
    )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.data())
def test_any_edit_is_refused_or_gives_an_ordered_rule(saved_text, data):
    document = node = json.loads(saved_text)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key]) or data.draw(st.integers(0, 4)) == 0:
            break
        node = node[key]
    node[key] = data.draw(JSON)
    try:
        rule = read_rule(json.dumps(document).encode(), "edited.json")
    except InputError as error:
        assert str(error).startswith("edited.json is not a usable fairviz rule")
    else:
        assert np.isfinite(rule.calibration_pairs).all()
        if rule.calibration.keeps_order:
            adjusted = rule.map_for(1, 0)(np.linspace(-20, 20, 99))
            assert np.isfinite(adjusted).all() and (np.diff(adjusted) >= 0).all()
