"""How a claim's confidence and ranks are spelt."""

from typing import Protocol


class Claim(Protocol):
    @property
    def ranks(self) -> tuple[float, float] | None: ...


def covered_ranks(claim: Claim) -> str:
    """Those that intervals and recommendations speak of: "percentiles 1 to 99"."""
    low, high = claim.ranks or (0, 1)
    return f"percentiles {100 * low:.10g} to {100 * high:.10g}"


def level(confidence: float) -> str:
    return f"{100 * confidence:g}%"
