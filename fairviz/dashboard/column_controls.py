"""Which of a visitor's columns is which, and what to call things."""

from typing import Any

import streamlit as st

from fairviz.dashboard import controls, navigation, url
from fairviz.dashboard.settings import AMOUNTS, TableSource
from fairviz.dashboard.uploads import COLUMN_SETTINGS, WORK_IT_OUT, Reading
from fairviz.rules.declared import DECLARED
from fairviz.tables.roles import MAX_SCORES, Columns

_WAYS = {"scores": "Scores from my model", "features": "Features to train a model on"}
_DIRECTIONS = {True: "Better, as pay is", False: "Worse, as a premium or a risk is"}
_EVENT = f"{COLUMN_SETTINGS}event"


def choose_columns(reading: Reading) -> TableSource:
    form = _Form(reading)
    way = "scores" if reading.suggested.score or not reading.suggested.features else "features"
    key = f"{COLUMN_SETTINGS}way"
    way = controls.choice(st.radio, "My file has", key, _WAYS, way, horizontal=True, clears=form.amounts)
    has_scores = way == "scores"
    form.main_columns(has_scores)
    form.direction()
    with controls.draw(
        st.expander, "More columns: weights, repeated people, other models, group probabilities"
    ):
        form.further_columns(has_scores)
    with controls.draw(st.expander, "Names and units"):
        form.presentation()
    if not form.chosen["groups"]:
        navigation.end_page(lambda: st.info("Choose the column that holds each person's group."))
    if has_scores and not form.chosen["score"]:
        navigation.end_page(lambda: st.info("Choose the column that holds the scores."))
    return TableSource(reading.fingerprint, reading.table, Columns(**form.chosen), reading.file.digest)


class _Form:
    """Each control fills the field of ``Columns`` that it is named for."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.chosen = reading, dict[str, Any]()
        self.amounts = tuple(url.owned(name, reading.file.digest) for name in AMOUNTS)

    def main_columns(self, has_scores: bool) -> None:
        left, middle, right = controls.columns(3)
        with left:
            if has_scores:
                self._one("score", "Score", "The predictions to adjust.", clears=self.amounts)
            kind = DECLARED["kind"]
            self._one(
                "kind",
                kind.label,
                kind.help,
                kind.choices,
                private=False,
                placeholder=WORK_IT_OUT,
                clears=self.amounts,
            )
        with middle:
            self._many("groups", "Group", "Several columns form crossed groups, such as race × sex.")
            self._many(
                "segments",
                "Segment",
                "A legitimate factor, such as job family or risk class, within which to compare groups.",
            )
        with right:
            self._one(
                "outcome",
                "Outcome",
                "What really happened. Without it, the cost is shown as how far predictions move.",
                clears=(_EVENT, *(() if has_scores else self.amounts)),
            )
            self._event()
        if not has_scores:
            self._many("features", "Features", "Leave out anything that gives the outcome away.")

    def direction(self) -> None:
        """Always in view: no file says it, and the wrong answer swaps those who gain and those who lose."""
        self.chosen["higher_is_better"] = controls.choice(
            st.radio,
            "For the person, a higher score is",
            f"{COLUMN_SETTINGS}higher_is_better",
            _DIRECTIONS,
            self.reading.suggested.higher_is_better,
            horizontal=True,
            help="It decides who loses, and which decision is the favourable one.",
        )

    def further_columns(self, has_scores: bool) -> None:
        left, middle, right = controls.columns(3)
        with left:
            self._one("weight", "Weight", "How many people each row stands for, as in a survey.")
            self._one("cluster", "Person", "An ID, if one person or household can have several rows.")
        with middle:
            self._many(
                "probabilities",
                "Group probabilities",
                "Estimated chances of being in each group, for a rule that may not use the group.",
            )
            if has_scores:
                meaning = "A column that marks each row. Without it, rows are split in half at random."
                self._one("split", "Calibration or test", meaning)
        if has_scores:
            with right:
                meaning = "Compare puts these models on one chart with the first."
                self._many("other_scores", "Other models' scores", meaning, most=MAX_SCORES - 1)
                meaning = "To train rival models or estimate groups. Some rows then go to training."
                self._many("features", "Features", meaning, key="extra_features", default=())

    def presentation(self) -> None:
        texts = {
            "title": ("Title", self.reading.file.name),
            "score_name": ("Name of the score", "Such as salary"),
            "unit": ("Currency or unit", "Such as $, € or points"),
        }
        for column, (name, (label, hint)) in zip(controls.columns(3), texts.items(), strict=True):
            with column:
                typed = controls.text(label, name, self.reading.file.digest, placeholder=hint)
            self.chosen[name] = typed or getattr(self.reading.suggested, name)

    def _event(self) -> None:
        outcome = self.chosen["outcome"]
        if classes := outcome and self.reading.classes(outcome):
            self._one(
                "event", "Event", "The outcome that higher scores predict.", classes, placeholder=WORK_IT_OUT
            )

    def _one(self, name: str, label: str, meaning: str | None, options: Any = None, **more: Any) -> None:
        """By default, one of the columns or none."""
        options, suggested = options or self.reading.table.columns, getattr(self.reading.suggested, name)
        is_free = suggested in options and (name, suggested) != ("outcome", self.chosen.get("score"))
        more = {"optional": True, "private": True, "placeholder": "None", "help": meaning, **more}
        default = suggested if is_free else None
        self.chosen[name] = controls.choice(
            st.selectbox, label, COLUMN_SETTINGS + name, options, default, **more
        )

    def _many(self, name: str, label: str, meaning: str, key: str = "", **more: Any) -> None:
        more = {
            "default": getattr(self.reading.suggested, name),
            "help": meaning,
            "placeholder": "None",
        } | more
        names = self.reading.table.columns
        picked = controls.choices(label, COLUMN_SETTINGS + (key or name), names, private=True, **more)
        self.chosen[name] = tuple(picked)
