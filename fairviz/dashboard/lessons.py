"""The lessons: what each says and asks. Their figures are in ``lesson_scenes``."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf

from fairviz.dashboard import lesson_scenes as scenes
from fairviz.dashboard.settings import BundledSource, Scoring, Settings, Source
from fairviz.datasets.bundled import CALIFORNIA
from fairviz.datasets.synthetic import PROCESSES, Simulation
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.formats import number, percent
from fairviz.plotting.glossary import LIMITS
from fairviz.plotting.live.scene import Scene
from fairviz.rules.options import Options

SAMPLE_SIZES = (500, 2_000, 10_000, 50_000, 200_000)
LARGE_SAMPLE = 100_000
BUDGET = 0.02


@dataclass(frozen=True)
class Verdict:
    passed: bool
    text: str


@dataclass(frozen=True)
class Lesson:
    tab: str
    title: str
    text: str
    challenge: str
    scene: Callable[..., Scene]  # takes one evaluation per variant
    check: Callable[[Evaluation, float, str | None], Verdict]  # takes the first evaluation, τ and the answer
    source: Source = PROCESSES["tail_shift"]
    variants: tuple[Options, ...] = (Options(),)
    answers: tuple[str, ...] = ()
    formulas: str = ""
    resamples: bool = False

    def settings(self, n_rows: int = LARGE_SAMPLE, seed: int = 42) -> list[Settings]:
        source, n_ranks = self.source, None
        if isinstance(source, Simulation):
            source = replace(source, n_rows=n_rows, seed=seed)
            # Percentiles keep the far tails from flattening the picture.
            n_ranks = None if self.resamples else 100
        return [
            Settings(Scoring(source, seed=seed), replace(one, n_quantiles=n_ranks)) for one in self.variants
        ]


def _gap_of_one(evaluation: Evaluation, tau: float, _: str | None) -> Verdict:
    gap = evaluation.at(tau).after.calibration_gap
    if abs(gap - 1) <= 0.1:
        return Verdict(True, "Both groups moved, and everyone kept their place within their group.")
    return Verdict(False, f"The gap is {number(gap, 1)}. Drag {'left' if gap > 1 else 'right'}.")


def _spares_the_bottom(evaluation: Evaluation, tau: float, answer: str | None) -> Verdict:
    hints = {
        "W1": "W1 takes the same amount off every difference, small ones too.",
        "W2": "W2 shrinks every difference by the same share, small ones too.",
    }
    if answer == "W∞":
        return Verdict(True, "W∞ clips only the differences above ε, and leaves the rest alone.")
    return Verdict(False, hints.get(answer or "", "Watch where the solid line stays on the dashed one."))


def _half_the_cost(evaluation: Evaluation, tau: float, _: str | None) -> Verdict:
    paid = scenes.share_of_cost(evaluation.at(tau))
    if abs(paid - 0.5) <= 0.05:
        return Verdict(
            True,
            f"Half the cost bought {percent(1 - tau)} of the gap. The last {percent(tau)} costs as much "
            "again.",
        )
    return Verdict(
        False, f"You have paid {percent(paid)} of the cost. Drag {'left' if paid < 0.5 else 'right'}."
    )


def _second_pair(evaluation: Evaluation, tau: float, _: str | None) -> Verdict:
    def binding(at: float) -> int:
        return len(evaluation.at(at).binding_pairs)

    if binding(tau) < 2:
        return Verdict(False, "Not yet. Drag left, and watch the Middle group.")
    if binding(min(tau + 0.08, 1)) >= 2:
        return Verdict(False, "It began further right. Drag back a little.")
    return Verdict(True, "Until here, Middle lay between the others and hardly had to move.")


def _small_held_out_gap(evaluation: Evaluation, tau: float, _: str | None) -> Verdict:
    gap = evaluation.at(tau).after.gap
    if gap < 0.1:
        return Verdict(True, "It took a tight tolerance and many rows. The tolerance alone could not do it.")
    return Verdict(
        False,
        f"It is {number(gap, 1)}. "
        f"{'Drag left.' if tau > 0.02 else 'The slider can do no more. Try more rows.'}",
    )


def _equal_errors(evaluation: Evaluation, tau: float, answer: str | None) -> Verdict:
    worst = evaluation.names[evaluation.at(0).after.squared_errors.argmax()]
    if answer == worst:
        return Verdict(
            True,
            f"The predictions now match, yet {worst} has the largest errors. Parity is one idea of "
            "fairness among several.",
        )
    return Verdict(False, "Drag all the way left, and compare the groups' errors.")


def _widened_segment(evaluation: Evaluation, tau: float, answer: str | None) -> Verdict:
    found = evaluation.at(0).everyone.by_segment
    widening = found.difference_after.abs() - found.difference_before.abs()
    if answer == widening.idxmax():
        return Verdict(
            True,
            f"The rule knows each person's rank, but not their job, so it opened a gap in {answer}. On "
            "Explore, you can hold the tolerance within each segment.",
        )
    return Verdict(False, "Drag all the way left, and watch which dot moves into the shading marked Wider.")


def _spends_the_budget(evaluation: Evaluation, tau: float, _: str | None) -> Verdict:
    spent = evaluation.at(tau).everyone.relative_total_change
    if abs(spent - BUDGET) <= BUDGET / 10:
        return Verdict(
            True,
            f"It closes {percent(1 - tau)} of the gap, and nobody is cut. Cuts would close as much.",
        )
    return Verdict(False, f"Raises cost {percent(spent)}. Drag {'left' if spent < BUDGET else 'right'}.")


_FORMULAS = r"""Write $\Delta(u)$ for the difference between two groups' curves at rank $u$.
The adjusted difference is

- **W1:** $\operatorname{sign}(\Delta)\,\max(|\Delta| - \lambda,\ 0)$,
  with $\lambda$ set so that its mean size is $\varepsilon$
- **W2:** $\Delta \cdot \min(1,\ \varepsilon / \lVert\Delta\rVert_2)$
- **W∞:** $\max(-\varepsilon,\ \min(\Delta,\ \varepsilon))$

The groups' weighted mean curve stays where it was, so each group makes the other's share of the move."""

LESSONS = (
    Lesson(
        "The gap",
        "The gap is the space between two curves",
        "Line up a group from its lowest prediction to its highest: that is its **quantile curve**. "
        "Where two "
        "curves part, people of the same rank get different predictions.",
        "Drag the slider until the gap is about 1.",
        scenes.space_between,
        _gap_of_one,
        variants=(Options(1.0),),
    ),
    Lesson(
        "Three measures",
        "Three ways to measure a gap, three ways to close it",
        "Subtract Group A's curve from Group B's, and you have the **difference** at each rank. How you "
        "measure its "
        "size decides the cheapest way to make it smaller.",
        "Drag to about 0.6. Which measure leaves the lowest-ranked half untouched?",
        scenes.three_rules,
        _spares_the_bottom,
        variants=(Options(1.0), Options(2.0), Options(inf)),
        answers=("W1", "W2", "W∞"),
        formulas=_FORMULAS,
    ),
    Lesson(
        "The cost",
        "The last stretch costs most",
        "Error grows with the **square** of how far predictions move. So the first steps toward **exact "
        "parity**, "
        "where all groups' curves are the same, are nearly free.",
        "Find where you have paid half the cost of exact parity.",
        scenes.rising_cost,
        _half_the_cost,
    ),
    Lesson(
        "Three groups",
        "The widest pair binds, and the small group moves most",
        "Every pair must be within the tolerance. A pair right at the limit **binds**. Moving a small group "
        "changes fewer predictions, so it is the cheapest to move.",
        "Find where a second pair begins to bind.",
        scenes.binding_pair,
        _second_pair,
        source=PROCESSES["three_groups"],
    ),
    Lesson(
        "New rows",
        "Fair on these rows is not fair on new ones",
        "The adjustment is fitted on **calibration rows**, and meets the tolerance there exactly. "
        "**Held-out rows** "
        "are new people, and chance gives them another gap.",
        "Get the held-out gap under 0.10.",
        scenes.new_rows,
        _small_held_out_gap,
        resamples=True,
    ),
    Lesson(
        "Limits",
        "What parity does not give",
        "\n".join(f"- {limit}" for limit in LIMITS[:3]),
        "At exact parity, which group's predictions are least accurate?",
        scenes.unequal_errors,
        _equal_errors,
        source=PROCESSES["three_groups"],
        answers=("Low", "Middle", "High", "All the same"),
    ),
    Lesson(
        "Segments",
        "Parity overall can hide gaps within",
        "These are predicted incomes of real Californians. Making men's and women's match **overall** "
        "does not make them match in each **occupation**: there a gap can stay, reverse or widen.",
        "At exact parity, in which occupation has the gap widened?",
        scenes.hidden_gaps,
        _widened_segment,
        source=BundledSource(CALIFORNIA, "Sex", segments="Occupation"),
        answers=("Health professions", "Management", "Office", "Sales"),
    ),
    Lesson(
        "Who pays",
        "The same gap closes by raising, or by levelling down",
        "All three rules meet the same tolerance, so the gap cannot choose between them. **Levelling down** "
        "cuts one group and helps nobody. **Raising** the other hurts nobody, and costs money.",
        f"Find how far raises alone can go on a budget of {BUDGET:.0%}.",
        scenes.who_pays,
        _spends_the_budget,
        source=BundledSource(CALIFORNIA, "Sex"),
        variants=tuple(Options(kind="money", direction=way) for way in ("up", "both", "down")),
    ),
)
