"""What a scene's slider stands for."""

from dataclasses import dataclass
from typing import Any

from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import abridged
from fairviz.plotting.sentences import caveats, reach_sentence
from fairviz.plotting.units import Quantity, units_of
from fairviz.plotting.wording import subject_of
from fairviz.rules.sketches import STEP_TAUS

_HINT = "τ is the share of the original gap that may remain."


@dataclass(frozen=True)
class Track:
    subject: str  # titles saved pictures
    gap: Quantity
    baseline: float | None  # ε at τ = 1. Without one, as when norms are compared, the slider shows τ alone.
    least_tau: float = 0.0
    hint: str = _HINT
    caveats: tuple[str, ...] = ()

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Track":
        source = evaluation.calibration
        hint = _HINT
        if name := source.widest_segment:
            hint = (
                f"τ is the share that may remain of the gap in the widest segment, “{abridged([name])[0]}”."
            )
        return cls(
            subject_of(evaluation),
            units_of(evaluation).gap,
            source.baseline_gap,
            min(source.least_tau, 1.0),
            reach_sentence(evaluation) or hint,
            tuple(caveats(evaluation)),
        )

    def for_script(self) -> dict[str, Any]:
        found: dict[str, Any] = {"least": self.least_tau, "hint": self.hint}
        if self.baseline:
            gap = self.gap
            amounts = gap.shown(self.baseline * STEP_TAUS)
            places = min(gap.places(self.baseline), 20)
            found |= {"amounts": amounts, "places": places, "prefix": gap.prefix, "suffix": gap.suffix}
            found["unit"] = gap.prefix or gap.suffix.strip()
        return found
