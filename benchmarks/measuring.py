"""Clocks, gauges and inputs."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

Row = dict[str, object]

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_GAUGE = """
import resource, subprocess, sys, time
if cap := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
start = time.perf_counter()
subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, timeout=900)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The best of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@dataclass(frozen=True)
class Finished:
    seconds: float
    megabytes: float
    last_line: str


def process(command: Sequence[str], folder: Path | str = ".", memory_cap: int = 0) -> Finished:
    done = subprocess.run(
        [sys.executable, "-c", _GAUGE, str(memory_cap), *command],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    )
    elapsed, peak = map(float, done.stdout.split())
    return Finished(
        elapsed,
        peak / (1e6 if sys.platform == "darwin" else 1e3),
        ["", *done.stderr.splitlines()][-1].strip(),
    )


def table(n_rows: int, n_groups: int, shape: str = "smooth", seed: int = 0) -> pd.DataFrame:
    """Scores that differ between groups in centre and spread: "smooth", "tied" or "heavy" in the tails."""
    random = np.random.default_rng(seed)
    group = random.integers(n_groups, size=n_rows)
    place = (group * 7 % n_groups + group) / (2 * n_groups)
    noise = random.standard_t(2.5, n_rows) if shape == "heavy" else random.normal(size=n_rows)
    score = noise * (1 + 0.5 * np.sin(3 * group) ** 2) + 2 * place
    score = score.round(1) if shape == "tied" else score
    return pd.DataFrame({"score": score, "group": group, "outcome": score + random.normal(size=n_rows)})
