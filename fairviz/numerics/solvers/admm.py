"""The general route: Douglas–Rachford splitting (ADMM) with Anderson acceleration.

One half handles loss, order, ties and bounds through isotonic regression, and the links through
projection onto their ball. The other half reconciles them with a K × K solve. It stops only when a
dual bound proves the cost optimal.
"""

from dataclasses import dataclass

import numpy as np

from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.distances import gap, pair_gaps, pairs, project, size
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.problem import Problem
from fairviz.numerics.solvers.anderson import Anderson

RELAXATION = 1.6
STEPS_PER_CHECK = 5
FIRST_ROUND, LONGEST_ROUND = 25, 200


@dataclass(frozen=True)
class Iterate:
    """Curves and the forces on their links: a solution, or a start for a nearby tolerance.

    A link is a pair of groups or, under W∞, a group and the middle of the window that holds all.
    """

    curves: Floats
    links: Indices
    forces: Floats

    @classmethod
    def at_rest(cls, curves: Floats) -> "Iterate":
        return cls(curves, np.zeros(0, np.intp), np.zeros((0, curves.shape[1])))

    def blend(self, other: "Iterate", share: float) -> "Iterate":
        links = np.union1d(self.links, other.links)
        forces = np.zeros((len(links), self.curves.shape[1]))
        forces[np.searchsorted(links, self.links)] += (1 - share) * self.forces
        forces[np.searchsorted(links, other.links)] += share * other.forces
        return Iterate(self.curves + share * (other.curves - self.curves), links, forces)


def solve(
    problem: Problem, epsilon: float, inner: Floats, start: Iterate, most_steps: int, slack: float
) -> tuple[Iterate, bool]:
    """The last iterate, and whether it is proven optimal to within ``slack`` times the usual tolerance."""
    steps, length = 0, FIRST_ROUND
    while steps < most_steps:
        start, proven, taken = _Round(problem, epsilon, inner, _relink(problem, epsilon, start)).run(
            length, slack
        )
        steps += taken
        if proven:
            return start, True
        if taken == length:
            length = min(length * 3 // 2, LONGEST_ROUND)
    return start, False


def _relink(problem: Problem, epsilon: float, start: Iterate) -> Iterate:
    """Keep the links under strain and add the most stretched, so that many groups stay cheap."""
    n_groups = len(problem.shares)
    if problem.norm == np.inf:
        wanted = np.arange(n_groups)
    else:
        gaps = pair_gaps(start.curves, problem.norm, problem.masses)
        strained = start.forces.any(axis=1)
        start = Iterate(start.curves, start.links[strained], start.forces[strained])
        gaps[start.links] = -1
        widest = np.argsort(-gaps)[: 2 * n_groups]
        wanted = widest[gaps[widest] >= 0.99 * epsilon]
        if not len(wanted) and not len(start.links):
            wanted = widest[:1]
    return start.blend(Iterate(start.curves, wanted, np.zeros((len(wanted), len(problem.masses)))), 0)


class _Round:
    """A run of steps with fixed links and step sizes."""

    def __init__(self, problem: Problem, epsilon: float, inner: Floats, start: Iterate) -> None:
        self.inner = inner
        self.problem, self.epsilon, self.links = problem, epsilon, start.links
        shares, masses = problem.shares, problem.masses
        self.n_groups = n_groups = len(shares)
        self.windowed = problem.norm == np.inf
        self.radius = epsilon / 2 if self.windowed else epsilon
        self.curves = start.curves
        self.guess: Floats | float = 0.0

        curvature = problem.loss.curvature(problem.loss.mean(start.curves)) @ masses + 1e-12
        identity = np.eye(n_groups)
        if self.windowed:
            self.incidence = identity
            spans = start.curves - (start.curves.max(axis=0) + start.curves.min(axis=0)) / 2
            inertia = shares * curvature
        else:
            first, second = (ends[start.links] for ends in pairs(n_groups))
            self.incidence = identity[first] - identity[second]
            spans = self.incidence @ start.curves
            inertia = 1 / (np.abs(self.incidence) @ (1 / (shares * curvature)))
        # A link is as stiff as the force it carries for its length.
        strain = (size(start.forces, 2, masses) / (self.radius * inertia)).clip(1, 1e4)
        crowding = max(n_groups / 3, 1) ** 0.4  # by trial, many groups settle sooner with shorter steps
        self.stiffness = (crowding * inertia * strain)[:, None]
        self.damping = (curvature * (1 if problem.is_plain else crowding * np.sqrt(strain.max())))[:, None]

        # The state's rows are the curves, then the links. `reconcile` projects it onto consistent states.
        embedding = np.vstack([identity, self.incidence])
        if self.windowed:
            embedding = np.hstack([embedding, np.repeat([[0], [-1]], n_groups, axis=0)])
        metric = np.vstack([shares[:, None] * self.damping, self.stiffness])
        self.embedding = embedding
        self.reconcile = np.linalg.solve(embedding.T @ (metric * embedding), (metric * embedding).T)
        self.scale = np.sqrt(metric * masses)
        self.state = np.vstack(
            [start.curves - self._pull(start.forces) / self.damping, spans + start.forces / self.stiffness]
        )

    def run(self, most_steps: int, slack: float) -> tuple[Iterate, bool, int]:
        state, history = self.state, Anderson(self.state.size)
        for step in range(1, most_steps + 1):
            nearest = self._nearest(state)
            if step % STEPS_PER_CHECK == 0 or step == most_steps:
                iterate, proven, outgrown = self._judge(state, nearest, slack)
                if proven or outgrown:
                    break
            change = self.embedding @ (self.reconcile @ (2 * nearest - state))
            change -= nearest
            plain = RELAXATION * change
            plain += state
            change *= self.scale
            state = history.advance(plain, change.ravel())
        return iterate, proven, step

    def _pull(self, forces: Floats) -> Floats:
        return self.incidence.T @ forces / self.problem.shares[:, None]

    def _nearest(self, state: Floats) -> Floats:
        problem, wanted = self.problem, state[: self.n_groups]
        pooled = problem.targets + self.damping * wanted
        if not problem.is_plain:
            limits = problem.limits and tuple(problem.loss.mean(b) + self.damping * b for b in problem.box)
            pooled = problem.ordered(pooled, limits)
        if problem.loss is SQUARED:
            self.curves = pooled / 2 if problem.is_plain else (pooled / (1 + self.damping)).clip(*problem.box)
        else:
            self.curves = self._invert(pooled)
        spans, self.guess = project(
            state[self.n_groups :], self.radius, problem.norm, problem.masses, self.guess
        )
        return np.concatenate([self.curves, spans])

    def _invert(self, pooled: Floats) -> Floats:
        """Solve mean(q) + damping·q = pooled by Newton steps from the last curves."""
        loss, curves = self.problem.loss, self.curves
        for _ in range(50):
            means = loss.mean(curves)
            step = (means + self.damping * curves - pooled) / (loss.curvature(means) + self.damping)
            curves, previous = (curves - step.clip(-1, 1)).clip(*self.problem.box), curves
            if np.abs(curves - previous).max() < 1e-4:
                break
        return curves

    def _judge(self, state: Floats, nearest: Floats, slack: float) -> tuple[Iterate, bool, bool]:
        """The iterate; whether it is optimal; and whether a pair with no link is now the widest by far."""
        problem = self.problem
        forces = self.stiffness * (state[self.n_groups :] - nearest[self.n_groups :])
        curves = problem.ordered(self.curves).clip(*problem.box)
        if self.windowed:
            reached, outgrown = gap(curves, problem.norm), False
        else:
            gaps = pair_gaps(curves, problem.norm, problem.masses)
            reached = float(gaps.max())
            outgrown = reached - self.epsilon > 3 * abs(gaps[self.links].max() - self.epsilon) > 0
        feasible = problem.within(curves, self.epsilon, self.inner, reached)
        proven = problem.shortfall(feasible, self._lower_bound(forces)) <= slack
        return Iterate(feasible if proven else curves, self.links, forces), proven, outgrown

    def _lower_bound(self, forces: Floats) -> float:
        """The dual value: no feasible curves have a smaller rise."""
        problem = self.problem
        if self.windowed:
            # The window's middle is free, so the forces on it must cancel.
            up, down = np.maximum(forces, 0), np.maximum(-forces, 0)
            ups, downs = up.sum(axis=0), down.sum(axis=0)
            common = np.sqrt(ups * downs)
            forces = up * (common / (ups + 1e-300)) - down * (common / (downs + 1e-300))
        pull = self._pull(forces)
        response = problem.best_for(problem.targets - pull, problem.box)
        dual_norm = {1: np.inf, 2: 2, np.inf: 1}[problem.norm]
        work = problem.total(pull * (response - response[0]))
        return problem.rise(response) + work - self.radius * size(forces, dual_norm, problem.masses).sum()
