"""How far one person's score may move."""

from dataclasses import dataclass
from math import inf

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.links import Link, log


@dataclass(frozen=True)
class ChangeLimits:
    direction: str
    amount: float  # inf for no limit, as is the share
    share: float  # otherwise at most 1, so that a higher score never has lower limits
    logs: bool  # the scores are logs of money, and the limits are on the money
    link: Link

    def around(self, scores: Floats) -> tuple[Floats, Floats]:
        """The lowest and highest result for each score, on the scores' own scale."""
        room = np.full(scores.shape, self.amount)
        if self.logs:
            room = np.minimum(room * np.exp(np.clip(-scores, -700, 400)), self.share)
            lower, upper = scores + log(1 - room), scores + log(1 + room)
        else:
            room = room if self.share == inf else np.minimum(room, self.share * np.abs(scores))
            lower, upper = scores - room, scores + room
        return scores if self.direction == "up" else lower, scores if self.direction == "down" else upper

    def around_measured(self, measured: Floats) -> tuple[Floats, Floats]:
        """The same for scores on the measured scale, and on that scale."""
        if self.link.name == "identity":
            return self.around(measured)
        lower, upper = (
            self.link.forward(np.clip(limit, *self.link.domain))
            for limit in self.around(self.link.back(measured))
        )
        # There and back can lose a last digit, and staying put must always be allowed.
        return (
            measured if self.direction == "up" else np.minimum(lower, measured),
            measured if self.direction == "down" else np.maximum(upper, measured),
        )
