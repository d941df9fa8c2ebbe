import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pptx
import pytest

import fairviz
from fairviz.cli import run
from fairviz.rules.json_format import load_rule, rule_digest
from fairviz.tables import delimited
from tests import awkward

COLUMNS = "--score score --group group"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    awkward.plain().assign(id=[f"{row:05d}" for row in range(600)], note="=1+1").to_csv("in.csv", index=False)

    def call(line, status=0):
        found = run(line.split())
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return call


def figures(printed, label):
    (line,) = (line for line in printed.splitlines() if line.startswith(label))
    return [float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*\.?\d*", line)]


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        ("--norm INF --epsilon 0.3 --bounds -1 inf", {"norm": "inf", "epsilon": 0.3, "bounds": (-1, None)}),
        ("--outcome outcome --cost observed --n-quantiles 20", {"cost": "observed", "n_quantiles": 20}),
        ("--ties split --n-quantiles 500 --seed 3", {"ties": "split", "n_quantiles": 500, "random_state": 3}),
    ],
)
def test_fit_and_apply_match_the_library(command, flags, settings):
    printed = command(f"fit in.csv {COLUMNS} {flags} -o rule.json")
    command(f"apply rule.json in.csv {COLUMNS} -o out.csv")
    table, adjuster = awkward.plain(), fairviz.FairAdjuster(**settings)
    expected = adjuster.fit_transform(table.score, table.outcome, sensitive_features=table.group)
    written = pd.read_csv("out.csv", dtype=str)
    np.testing.assert_allclose(written.pop("adjusted_score").astype(float), expected)
    pd.testing.assert_frame_equal(written, pd.read_csv("in.csv", dtype=str))
    before, after = (
        fairviz.wasserstein_gap(scores, sensitive_features=table.group, norm=adjuster.norm)
        for scores in (table.score, expected)
    )
    assert figures(printed.out, "Calibration gap") == pytest.approx([before, after], abs=1e-3 * before)


def test_apply_counts_what_it_cannot_adjust(command):
    command(f"fit in.csv {COLUMNS} -o rule.json")
    Path("new.csv").write_text("score,group\n1, A \n,b\n1,\n1,z\n")
    assert "row 4 is in the group 'z'" in command(f"apply rule.json new.csv {COLUMNS} -o out.csv", 1).err
    assert not list(Path().glob("*out.csv*"))
    assert (
        command(f"apply rule.json new.csv {COLUMNS} --allow-unseen -o out.csv").err.count(
            "No adjusted score for 1 row"
        )
        == 3
    )
    assert pd.read_csv("out.csv").adjusted_score.notna().tolist() == [True, False, False, False]


def test_small_groups_need_a_choice(command):
    awkward.tables()["a group of one"].to_csv("in.csv", index=False)
    assert "'alone' has 1 row" in command(f"fit in.csv {COLUMNS} -o rule.json", 1).err
    told = command(f"fit in.csv {COLUMNS} --small-groups pool -o rule.json")
    assert "alone" in told.err and "599 to fit the rule, 1 left out" in told.out
    assert fairviz.load("rule.json").groups_ == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"fit in.csv {COLUMNS} -o in.csv", "it is an input"),
        (f"report in.csv {COLUMNS} -o ./in.csv", "it is an input"),
        (f"fit in.csv {COLUMNS} -o nowhere/rule.json", "does not exist"),
        (f"fit absent.csv {COLUMNS} -o rule.json", "does not exist"),
        ("fit in.csv --score absent --group group -o rule.json", "absent"),
        ("fit in.csv --score score --group id -o rule.json", "like an ID"),
        (f"fit in.csv {COLUMNS} --tau 0.1 --epsilon 0.1 -o rule.json", "not both"),
        (f"report in.csv {COLUMNS} --tau -1 -o report.html", "tau must be"),
        (f"fit in.csv {COLUMNS} --outcome outcome --loss logistic -o rule.json", "0 and 1"),
        (f"fit in.csv {COLUMNS} --norm 3 -o rule.json", "--norm"),
        (f"fit in.csv {COLUMNS} -o other.csv", "ends in .json"),
        (f"report in.csv {COLUMNS} -o report.pdf", "ends in .html"),
        (f"report in.csv {COLUMNS} --save-rule rule.xlsx -o report.html", "ends in .json"),
        (f"report in.csv {COLUMNS} --score outcome --budget 1% -o report.html", "single --score"),
        (f"fit in.csv {COLUMNS} --score outcome -o rule.json", "one --score"),
        (f"fit in.csv {COLUMNS} --tau 0.1 --budget 2% -o rule.json", "not both"),
        (f"fit in.csv {COLUMNS} --percent --link logit -o rule.json", "leave those out"),
        (f"fit in.csv {COLUMNS} --probability id --direction up -o rule.json", "blind rule cannot"),
        (f"fit in.csv {COLUMNS} --max-change 0.001 --tau 0 -o rule.json", "out of reach"),
        (f"fit in.csv {COLUMNS} --header first -o rule.json", "--header"),
        (f"fit in.csv {COLUMNS} --budget 2 -o rule.json", "write 2%"),
        ("sql in.csv", "not a usable fairviz rule"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(command, capsys, line, cause):
    before = Path("in.csv").read_bytes()
    assert run(line.split()) != 0
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


@pytest.mark.parametrize("name", awkward.tables())
def test_a_report_on_degenerate_data(command, name):
    table = awkward.tables()[name]
    table.assign(id=[f"person-{row}" for row in range(600)]).to_csv("in.csv", index=False)
    flags = " ".join(f"--{column} {column}" for column in table)
    command(f"report in.csv {flags} -o report.html")
    html = Path("report.html").read_text(encoding="utf-8")
    assert len(html) < 10e6 and "Calibration gap" in html
    assert "person-1" not in html and "<img src=x" not in html and "<td>nan" not in html


def test_reproduce_writes_figures_and_tables(command):
    command("reproduce three-groups --quick --workers 1 --out results")
    assert {path.name for path in Path("results").glob("*.html")} == {"figure-4.html", "figure-5.html"}
    assert any("Published" in pd.read_csv(path).columns for path in Path("results").glob("*.csv"))


@pytest.mark.parametrize(
    ("labels", "spelt"),
    [([0, 1], ["0", "1.0"]), ([True, False], ["TRUE", "false"]), (["Ab", "c"], ["ab", "C"])],
)
def test_apply_takes_a_rule_from_the_library(command, labels, spelt):
    scores = awkward.plain().score
    expected = (adjuster := fairviz.FairAdjuster()).fit_transform(scores, sensitive_features=labels * 300)
    adjuster.save("rule.json")
    pd.DataFrame({"score": scores, "group": spelt * 300}).to_csv("in.csv", index=False)
    command(f"apply rule.json in.csv {COLUMNS} -o out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv").adjusted_score, expected)


def test_apply_refuses_groups_that_differ_only_in_case(command):
    fairviz.FairAdjuster().fit(awkward.plain().score, sensitive_features=["a", "A"] * 300).save("rule.json")
    assert "cannot tell apart" in command(f"apply rule.json in.csv {COLUMNS} -o out.csv", 1).err


def test_a_label_in_an_error_cannot_steer_the_terminal(command):
    Path("in.csv").write_text("score,group\n1,\x1b]0;x\x07\n2,b\n")
    assert "\x1b" not in command(f"report in.csv {COLUMNS} -o report.html", 1).err


def test_a_rule_fitted_to_outcomes_says_that_it_may_hold_some(command):
    fitted = command(f"fit in.csv {COLUMNS} --outcome outcome --cost observed -o rule.json")
    assert "individual people's outcomes" in fitted.err


def payroll(seed=0, n=4000, women_earn=0.8):
    random = np.random.default_rng(seed)
    female, level = random.random(n) < 0.4, random.choice(["junior", "senior"], n)
    pay = (
        np.exp(random.normal(10.5, 0.4, n))
        * np.where(female, women_earn, 1)
        * np.where(level == "senior", 2, 1)
    )
    return pd.DataFrame(
        {
            "pay": pay.round(2),
            "sex": np.where(female, "F", "M"),
            "level": level,
            "p_f": (0.4 * female + 0.6 * random.random(n)).round(2),
            "later": (pay * random.lognormal(0, 0.2, n)).round(2),
        }
    )


PAY = "pay.csv --score pay --group sex"


@pytest.fixture
def staff(command):
    payroll().to_csv("pay.csv", index=False)
    return payroll()


def applied(command, file="pay.csv", flags=""):
    command(f"apply rule.json {file} {flags} -o out.csv")
    return pd.read_csv("out.csv", float_precision="round_trip").adjusted_score


def test_crossed_columns_match_by_name(command, staff):
    staff.assign(sex=staff.sex == "F", level=staff.level == "senior").to_csv("pay.csv", index=False)
    command(f"fit {PAY} --group level --tau 0 -o rule.json")
    expected = applied(command, flags="--group sex --group level")
    assert applied(command, flags="--group LEVEL --group sex").equals(expected) and applied(command).equals(
        expected
    )


def test_a_batch_in_other_units_stops_apply(command, staff, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 2000)
    command(f"fit {PAY} -o rule.json")
    staff.assign(pay=staff.pay / 1000).to_csv("thousands.csv", index=False)
    assert "4,000 of 4,000 scores are outside" in command("apply rule.json thousands.csv -o out.csv", 1).err
    assert not Path("out.csv").exists()
    assert "4,000 of 4,000" in command("apply rule.json thousands.csv --allow-outside -o out.csv").err
    staff.assign(pay=staff.pay.mask(staff.index < 200, 1.0)).to_csv("sorted.csv", index=False)
    assert "200 of 4,000" in command("apply rule.json sorted.csv -o out.csv").err


@pytest.mark.parametrize("total", ["9e9,Total,,,", "9e9,F,Total:,,"])
def test_apply_skips_a_last_row_of_totals(command, staff, monkeypatch, total):
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 2000)
    Path("pay.csv").write_text(f"{staff.to_csv(index=False)}{total}\n")
    assert "4,001 rows: 4,000 to fit the rule, 1 left out" in command(f"fit {PAY} -o rule.json").out
    assert applied(command).isna().tolist() == [False] * 4000 + [True]


def test_the_summary_describes_the_rows_that_apply_returns(command, staff):
    staff.loc[:4, "level"] = "intern"
    staff.assign(w=(weights := 1.0 + staff.index % 3)).to_csv("pay.csv", index=False)
    told = command(f"fit {PAY} --within level --weight w --direction up --tau 0.2 --unit $ -o rule.json").out
    after = applied(command)
    gap = max(
        fairviz.wasserstein_gap(after[own], sensitive_features=staff.sex[own], sample_weight=weights[own])
        for own in (staff.level == "junior", staff.level == "senior")
    )
    assert f"before, ${gap:,.0f} after, in the widest segment" in told
    was, now = staff.pay @ weights, after @ weights
    assert f"Total: ${was:,.0f} before, ${now:,.0f} after, a change of +${now - was:,.0f}" in told
    assert f"largest raise ${(after - staff.pay).max():,.0f}, largest cut $0" in told and told.isascii()
    assert "Weighted by 'w'" in told and "5 rows in 1 segment, left unchanged" in told
    assert (after >= staff.pay).all() and after[:5].equals(staff.pay[:5])


def test_a_budget_buys_what_it_can(command, staff):
    command(f"fit {PAY} --direction up --max-relative-change 20% --budget 2% -o rule.json")
    after = applied(command)
    assert 0.018 < after.sum() / staff.pay.sum() - 1 <= 0.02 and (after <= 1.2 * staff.pay + 1e-9).all()


def test_money_in_percent_keeps_the_total(command, staff):
    assert "% before" in command(f"fit {PAY} --percent --tau 0 -o rule.json").out
    assert applied(command).sum() == pytest.approx(staff.pay.sum(), rel=3e-3)


def test_a_tolerance_in_percent(command, staff):
    assert "(epsilon): 5.000%" in command(f"fit {PAY} --percent --epsilon 5% -o rule.json").out
    gap = fairviz.wasserstein_gap(np.log(applied(command)), sensitive_features=staff.sex)
    assert gap == pytest.approx(np.log(1.05), rel=0.01)
    assert "--epsilon cannot be a percentage" in command(f"fit {PAY} --epsilon 5% -o rule.json", 1).err


@pytest.mark.parametrize(("tau", "is_squeezed"), [(0, True), (0.7, False)])
def test_fit_says_when_ties_leave_everyone_alike(command, staff, tau, is_squeezed):
    (staff := staff.assign(pay=pd.qcut(staff.pay, 7, labels=False))).to_csv("pay.csv", index=False)
    told = command(f"fit {PAY} --tau {tau} -o rule.json").out
    assert (
        ("many people share a score" in told) == is_squeezed == (applied(command).std() < staff.pay.std() / 2)
    )


@pytest.mark.parametrize("columns", ["--probability p_f", "--probability p_m --probability p_f"])
def test_a_blind_rule_needs_no_group(command, staff, columns):
    (staff := staff.assign(p_m=1 - staff.p_f)).to_csv("pay.csv", index=False)
    assert "through proxies" in command(f"fit {PAY} {columns} -o rule.json").out
    staff.drop(columns="sex").to_csv("new.csv", index=False)
    chances = staff[["p_f", "p_m"]].to_numpy()
    blind = fairviz.BlindAdjuster().fit(staff.pay, sensitive_features=staff.sex, group_probabilities=chances)
    expected = blind.transform(staff.pay, group_probabilities=chances)
    np.testing.assert_allclose(applied(command, "new.csv"), expected, rtol=1e-6)
    renamed = staff.rename(columns={"p_f": "chance_f", "p_m": "chance_m"})
    renamed.to_csv("new.csv", index=False)
    flags = "--probability chance_m --probability chance_f"
    np.testing.assert_allclose(applied(command, "new.csv", flags), expected, rtol=1e-6)
    assert json.loads(command("check rule.json pay.csv --json").out)["gap"] == pytest.approx(
        blind.epsilon_, rel=0.01
    )


def test_a_report_saves_the_rule_that_it_describes(command, staff):
    command(f"report {PAY} --by level --title Review-2027 --save-rule rule.json --note v3 -o report.html")
    html, rule = Path("report.html").read_text(encoding="utf-8"), load_rule("rule.json")
    assert rule_digest(rule)[:12] in html and "Review-2027" in html and "senior" in html
    assert rule.note == "v3" and rule.calibration.segment_index is None


def test_slides_and_a_comparison(command, staff):
    staff.assign(rival=staff.pay * 0.5 + staff.later * 0.5).to_csv("pay.csv", index=False)
    command(f"report {PAY} --unit € --probability p_f --max-gap 9000 -o deck.pptx")
    assert 5 <= len(pptx.Presentation("deck.pptx").slides) <= 8
    command(f"report {PAY} --score rival --outcome later -o models.html")
    assert "rival" in Path("models.html").read_text(encoding="utf-8")


def test_a_small_file_without_a_header_gets_a_report(command):
    payroll(n=90).to_csv("small.csv", index=False, header=False)
    assert (
        run(["report", "small.csv", "--header=none", "--score=column 1", "--group=column 2", "-o", "r.html"])
        == 0
    )


@pytest.mark.parametrize(
    ("women_earn", "flags", "verdict", "status"),
    [(0.8, "--max-gap 30%", "within", 0), (0.8, "--max-gap 12%", "cannot tell", 0), (0.6, "", "breached", 3)],
)
def test_check(command, staff, women_earn, flags, verdict, status):
    command(f"fit {PAY} --percent --outcome later -o rule.json")
    batch = payroll(1, women_earn=women_earn)
    batch.loc[:6, "sex"], batch.loc[10:99, "later"] = "X", np.nan
    batch.to_csv("new.csv", index=False)
    found = json.loads(command(f"check rule.json new.csv {flags} --json -o check.html", status).out)
    known = batch[7:]
    after = fairviz.load("rule.json").transform(known.pay, sensitive_features=known.sex)
    assert found["gap"] == pytest.approx(fairviz.wasserstein_gap(np.log(after), sensitive_features=known.sex))
    assert (found["verdict"], found["unseen_rows"]) == (verdict, 7) and found["metrics"]["r2"] > 0.5
    told = command(f"check rule.json new.csv {flags}", status).out
    assert f"Verdict: {verdict}" in told and ("  F: mean shift -" in told) == (women_earn < 0.8)


def test_check_takes_a_rule_from_the_library(command, staff):
    staff.assign(sex=(codes := (staff.sex == "F").astype(int))).to_csv("pay.csv", index=False)
    (adjuster := fairviz.FairAdjuster()).fit(staff.pay, sensitive_features=codes).save("rule.json")
    found = json.loads(command("check rule.json pay.csv --score pay --json").out)
    assert found["gap_before"] == pytest.approx(adjuster.baseline_gap_)
    assert "cannot be a percentage" in command("check rule.json pay.csv --score pay --max-gap 5%", 1).err


def test_the_event_and_the_person_carry_over_to_a_check(command, staff):
    risky = np.random.default_rng(0).random(len(staff)) < staff.p_f
    staff = staff.assign(later=np.where(risky, "A", "B"), id=staff.index)
    staff.to_csv("pay.csv", index=False)
    pd.concat([staff] * 9).to_csv("repeated.csv", index=False)
    command("fit pay.csv --score p_f --group sex --outcome later --event B --person id -o rule.json")
    once, often = (json.loads(command(f"check rule.json {n}.csv --json").out) for n in ("pay", "repeated"))
    assert once["metrics_before"]["auc"] < 0.4
    assert np.ptp(often["gap_interval"]) == pytest.approx(np.ptp(once["gap_interval"]), rel=0.3)


def started(line, before="", **settings):
    code = f"import fairviz.cli\n{before}\nfairviz.cli.main()"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "TMPDIR": str(Path.cwd())}
    return subprocess.Popen(
        [sys.executable, "-B", "-c", code, *line.split()],
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        **settings,
    )


@pytest.mark.parametrize("out", ["out.xlsx", "out.csv", "out.parquet"])
def test_a_full_disk_is_one_line_and_leaves_nothing(command, staff, out):
    command(f"fit {PAY} -o rule.json")
    before = set(Path().iterdir())
    process = started(
        f"apply rule.json pay.csv -o {out}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
    )
    lines = process.communicate()[1].splitlines()
    assert [line for line in lines if line.strip() and "%" not in line] == [
        lines[-1]
    ] and "too large" in lines[-1]
    assert process.returncode == 1 and set(Path().iterdir()) == before


def test_slow_work_shows_progress_and_a_hang_up_leaves_nothing(command, staff):
    command(f"fit {PAY} -o rule.json")
    stall = "import time, fairviz.tables.export as export; export.write_csv = lambda *_, **__: time.sleep(60)"
    # Under nohup the command would inherit an ignored hang-up, and rightly carry on.
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    process = started("apply rule.json pay.csv -o out.csv", stall, **listening)
    assert "%" in process.stderr.read(6)
    while not list(Path().glob(".*.partial")) and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGHUP)
    process.communicate()
    assert process.returncode == 129 and not [*Path().glob(".*"), *Path().glob("out*")]
