"""Running a study, or measurement back one that has run."""

from collections.abc import Callable

from fairviz.errors import InputError
from fairviz.studies import cache, classification, incomes, rate, shifts, three_groups
from fairviz.studies.cache import Replication
from fairviz.studies.findings import Plan, StudyResult, StudyTable
from fairviz.studies.replicating import replicate
from fairviz.studies.request import CensusTable, Request
from fairviz.system.progress import Progress, silent

__all__ = ["CensusTable", "Request", "StudyResult", "StudyTable", "run_study", "stored_study"]

_PLANS: dict[str, Callable[[Request], Plan]] = {
    "table3": shifts.table3_plan,
    "frontiers": shifts.frontiers_plan,
    "curves": shifts.curves_plan,
    "three-groups": three_groups.plan,
    "classification": classification.plan,
    "acs-two-groups": incomes.two_groups_plan,
    "acs-three-groups": incomes.three_groups_plan,
    "rate": rate.plan,
}


def run_study(
    key: str, request: Request, *, workers: int = -1, fresh: bool = False, progress: Progress = silent
) -> StudyResult:
    """Compute the replications that are not stored, or with ``fresh`` all. ``workers=-1`` uses every core."""
    plan = _plan(key, request)
    return _result(plan, replicate(plan.jobs, workers, fresh, progress))


def stored_study(key: str, request: Request) -> StudyResult | None:
    """The result if all of its replications are stored. Computes none."""
    plan = _plan(key, request)
    stored = [found for job in plan.jobs if (found := cache.load(job))]
    return _result(plan, stored) if len(stored) == len(plan.jobs) else None


def _plan(key: str, request: Request) -> Plan:
    if key not in _PLANS:
        raise InputError(f"Unknown study {key!r}: choose from {', '.join(_PLANS)}.")
    return _PLANS[key](request)


def _result(plan: Plan, replications: list[Replication]) -> StudyResult:
    findings = plan.report([one.record for one in replications])
    return StudyResult(
        findings.charts,
        findings.tables,
        findings.notes,
        min(one.computed_at for one in replications),
        any(one.from_cache for one in replications),
    )
