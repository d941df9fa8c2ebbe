"""Running a study, or reading back one that has run."""

from pkgutil import resolve_name

from fairviz.errors import InputError
from fairviz.studies import cache
from fairviz.studies.cache import Replication
from fairviz.studies.catalogue import STUDIES
from fairviz.studies.findings import Plan, StudyResult, StudyTable
from fairviz.studies.replicating import replicate
from fairviz.studies.request import CensusTable, Request
from fairviz.system.progress import Progress, silent

__all__ = ["CensusTable", "Request", "StudyResult", "StudyTable", "run_study", "stored_study"]


def run_study(
    key: str,
    request: Request,
    *,
    workers: int = -1,
    fresh: bool = False,
    store: bool = True,
    progress: Progress = silent,
) -> StudyResult:
    """Compute a study's replications that are not stored, and report on all of them.

    Parameters
    ----------
    key : str
        A key of ``fairviz.studies.catalogue.STUDIES``.
    request : Request
        Whether to run few replications, and any Census records for the income studies.
    workers : int, default -1
        The number of processes; -1 uses every core.
    fresh : bool, default False
        Compute the stored replications again.
    store : bool, default True
        If false, the cache folder is neither read nor written.
    progress : callable, optional
        Called with the share that is done, and the name of the step.

    Returns
    -------
    StudyResult
        Charts, tables and notes.
    """
    plan = _plan(key, request)
    return _result(plan, replicate(plan.jobs, workers, fresh, store, progress))


def stored_study(key: str, request: Request) -> StudyResult | None:
    """The result if all of its replications are stored. Computes none."""
    plan = _plan(key, request)
    stored = []
    for job in plan.jobs:
        if not (found := cache.load(job)):
            return None
        stored.append(found)
    return _result(plan, stored)


def _plan(key: str, request: Request) -> Plan:
    if key not in STUDIES:
        raise InputError(f"Unknown study {key!r}: choose from {', '.join(STUDIES)}.")
    return resolve_name(f"fairviz.studies.{STUDIES[key].plan}")(request)


def _result(plan: Plan, replications: list[Replication]) -> StudyResult:
    findings = plan.report([one.record for one in replications])
    return StudyResult(
        findings.charts,
        findings.tables,
        findings.notes,
        min(one.computed_at for one in replications),
        any(one.from_cache for one in replications),
    )
