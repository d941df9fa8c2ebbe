"""What a committee is told. The report's first page and the slides share these findings."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from fairviz.evaluation.comparison import Comparison
from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.evaluation.result import Evaluation
from fairviz.models.base_models import MODELS
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.cards import accuracy_card, change_phrase, gap_card, headline, ratio_card, total_card
from fairviz.plotting.explore_scene import Focus
from fairviz.plotting.formats import percent, share_of_total, tau_text
from fairviz.plotting.glossary import LIMITS
from fairviz.plotting.segment_chart import segment_sentence
from fairviz.plotting.sentences import caveats, method_words, setting_sentence, squeeze_sentence
from fairviz.plotting.units import units_of
from fairviz.plotting.wording import is_blind, is_within_segments, norm_name
from fairviz.rules.json_format import rule_digest

DIGEST_LENGTH = 12
_NOTABLY_SMALLER = 0.02  # of the gap before adjustment


@dataclass(frozen=True, eq=False)
class Story:
    evaluation: Evaluation
    comparison: Comparison | None
    pinned: Mapping[str, Evaluation]
    usual: Evaluation | None  # the rule that uses the group, beside a blind one
    focus: Focus

    @property
    def has_segments(self) -> bool:
        return self.evaluation.sweep.rows.segments is not None

    @cached_property
    def digest(self) -> str:
        return rule_digest(self.evaluation.rule)

    @property
    def _figures_today(self) -> np.ndarray:
        everyone = self.evaluation.everyone
        classifies = everyone.sample.scale in CLASSIFYING
        return everyone.audit.columns["selection_rate_before" if classifies else "mean_before"]

    @property
    def furthest_apart(self) -> list[int]:
        """The two groups that ``today`` names, the lower first."""
        return np.argsort(self._figures_today, kind="stable")[[0, -1]].tolist()

    @property
    def today(self) -> str:
        everyone, units = self.evaluation.everyone, units_of(self.evaluation)
        figures, (low, high) = self._figures_today, self.furthest_apart
        lower, higher = everyone.short_names[low], everyone.short_names[high]
        if everyone.sample.scale in CLASSIFYING:
            verb = "selects" if units.higher_is_better else "flags"
            return (
                f"Today, the score {verb} {figures[low]:.0%} of {lower}, and {figures[high]:.0%} of {higher}"
            )
        ratio = ratio_card(self.evaluation).before
        if ratio.endswith("¢"):
            return f"Today, {units.name} for {lower} averages {ratio} on the dollar against {higher}"
        amounts = [units.amount(figures[k], figures[high]) for k in (low, high)]
        return f"Today, the average {units.name} is {amounts[0]} for {lower}, and {amounts[1]} for {higher}"

    @cached_property
    def options(self) -> dict[str, Evaluation]:
        """The pinned scenarios, or else three tolerances, among them the chosen and the tightest."""
        if self.pinned:
            return dict(self.pinned)
        chosen, least = self.evaluation, min(self.evaluation.calibration.least_tau, 1.0)
        offered = [max(round(least + share * (1 - least), 2), least) for share in (0.75, 0.5)]
        if not np.isclose(chosen.tau, least):
            offered[int(np.abs(np.array(offered) - chosen.tau).argmin())] = chosen.tau
        offered.append(chosen.tau if np.isclose(chosen.tau, least) else least)

        def name(tau: float) -> str:
            words = (
                "Chosen"
                if tau == chosen.tau
                else "Tightest"
                if tau == least
                else "Tighter"
                if tau < chosen.tau
                else "Looser"
            )
            return f"{words} (τ={tau_text(tau)})"

        return {name(tau): chosen if tau == chosen.tau else chosen.at(tau) for tau in offered}

    @property
    def option_table(self) -> pd.DataFrame:
        """A column for today, and one for each option. Pins from other data have rows of their own."""
        today = {card.label: card.before for card in headline(self.evaluation)}
        columns = {name: self._option_column(one) for name, one in self.options.items()}
        table = pd.concat([pd.Series(today), *map(pd.Series, columns.values())], axis=1, sort=False)
        return table.set_axis(["Today", *columns], axis=1).fillna("").rename_axis("").reset_index()

    def _option_column(self, option: Evaluation) -> dict[str, str]:
        """A gap in another norm or unit than today's gets a row of its own."""
        gap, column = gap_card(option).label, {card.label: card.value for card in headline(option)}
        if (measure := _measure(option)) != _measure(self.evaluation):
            column[f"{gap} ({measure})"] = column.pop(gap)
        return column

    @property
    def tightest(self) -> tuple[str, Evaluation]:
        # Gaps in other norms or units cannot be ranked, but the share of each that remains can.
        left = {name: one.gap / (one.gap_before or 1) for name, one in self.options.items()}
        enough = min(left.values()) + _NOTABLY_SMALLER
        return min(
            (one for one in self.options.items() if left[one[0]] <= enough), key=lambda one: one[1].tau
        )

    @property
    def choice(self) -> str:
        name, tightest = self.tightest
        # On held-out rows a looser tolerance can leave the smaller gap.
        is_plain = not self.pinned and tightest.tau == min(one.tau for one in self.options.values())
        subject = "The tightest option" if is_plain else f"Of the options, “{name}” goes furthest: it"
        return f"{subject} {_trade(tightest)}"

    @property
    def chosen(self) -> str:
        return f"The chosen setting {_trade(self.evaluation)}"

    @property
    def who(self) -> str:
        audit, units = self.evaluation.everyone.audit, units_of(self.evaluation)
        sides = [(audit.raised, audit.largest_raise), (audit.lowered, audit.largest_cut)]
        (better, _), (worse, largest) = sides if units.higher_is_better else sides[::-1]
        if not worse:
            return (
                f"{percent(better)} of people are better off, and nobody is worse off"
                if better
                else "Nobody's result changes"
            )
        gains = (
            f"{percent(better)} of people are better off and {percent(worse)}"
            if better
            else f"Nobody is better off, and {percent(worse)} of people are"
        )
        return f"{gains} worse off, by at most {units.change(largest)}"

    @cached_property
    def segments(self) -> tuple[str, str]:
        """The finding, and the sentences after it."""
        finding, _, rest = segment_sentence(self.evaluation).partition(". ")
        return finding.removesuffix("."), rest

    @property
    def sureness(self) -> str:
        evaluation, gap = self.evaluation, units_of(self.evaluation).gap
        if (interval := evaluation.gap_interval) is None:
            return "These rows cannot say how large the gap would be for new people"
        low, high = (gap(end, evaluation.gap_before) for end in interval)
        sure, where = (
            level(evaluation.sweep.confidence),
            " in the widest segment" * is_within_segments(evaluation),
        )
        if evaluation.gap > interval[1]:
            return (
                f"For new people in {covered_ranks(evaluation)}, the gap{where} lies between {low} and "
                f"{high} ({sure} sure), but these rows show more outside them"
            )
        return (
            f"For new people, the gap{where} lies between {low} and {high} "
            f"({sure} sure, {covered_ranks(evaluation)})"
        )

    @property
    def limits(self) -> list[str]:
        # A blind rule does without the group, which the first limit says is needed.
        return [*caveats(self.evaluation), *LIMITS[is_blind(self.evaluation) :]]

    @property
    def setting(self) -> str:
        evaluation = self.evaluation
        model = evaluation.about.model_name
        details = {"Model": model * (model != MODELS["given"]), "Terms": method_words(evaluation)}
        return " ".join([setting_sentence(evaluation), *(f"{k}: {v}." for k, v in details.items() if v)])

    @property
    def common_gap(self) -> str:
        assert self.comparison is not None
        gap = units_of(self.evaluation).gap(self.comparison.epsilon)
        return f"Each model is held to a gap of {gap} on the rows that fit its rule."

    @property
    def findings(self) -> list[str]:
        found = [
            self.today,
            self.chosen,
            self.who,
            *([self.segments[0]] if self.has_segments else []),
            self.sureness,
        ]
        models = f"{self.common_gap} {self.comparison.sentence}" if self.comparison else ""
        return list(filter(None, [models, *(f"{one}." for one in found), squeeze_sentence(self.evaluation)]))


def _measure(evaluation: Evaluation) -> str:
    units = units_of(evaluation)
    return f"{norm_name(evaluation)}, {units.gap.unit or units.name}"


def _trade(evaluation: Evaluation) -> str:
    """Such as "narrows the gap from $9,000 to $4,500, and adds $1.2M (2.1%) to the total"."""
    gap, audit = gap_card(evaluation), evaluation.everyone.audit
    what = "the widest segment's gap" if is_within_segments(evaluation) else "the gap"
    verb = "narrows" if evaluation.gap < evaluation.gap_before else "widens"
    buys = f"{verb} {what} from {gap.before} to {gap.value}"
    if gap.before == gap.value:
        buys = f"leaves {what} at {gap.value}"
    share, has_total = audit.relative_total_change, audit.columns["mean_before"].min() > 0
    if (
        has_total
        and evaluation.sample.scale not in CLASSIFYING
        and (evaluation.options.has_limits or abs(share) >= 0.005)
    ):
        size = f"{total_card(evaluation).value.lstrip('+−')} ({share_of_total(abs(share)).lstrip('+')})"
        return f"{buys}, and " + (
            f"adds {size} to the total" if share >= 0 else f"takes {size} off the total"
        )
    if accuracy_of(evaluation.sample).metric == "log_loss":
        # The share of right decisions can rise only because fewer people are selected.
        change = change_phrase(evaluation.before.error, evaluation.after.error, "falls", "rises")
        return f"{buys}; log loss {change or 'is unchanged'}"
    cost = accuracy_card(evaluation)
    label = cost.label if cost.label.isupper() else cost.label[0].lower() + cost.label[1:]
    if not cost.before:
        return f"{buys}, with a {label} of {cost.value}"
    return f"{buys}; {label} " + (
        f"stays at {cost.value}" if cost.before == cost.value else f"goes from {cost.before} to {cost.value}"
    )
