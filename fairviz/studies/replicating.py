"""Running the replications that the cache lacks, in parallel."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

import joblib
from threadpoolctl import threadpool_limits

from fairviz.errors import InputError, SolverError
from fairviz.studies import cache
from fairviz.studies.cache import Job, Replication
from fairviz.studies.trials import Record
from fairviz.system.progress import Progress

# joblib keeps one pool per process, and a visitor who stops a study would kill another's workers.
_pool_lock = threading.Lock()


def replicate(
    jobs: Sequence[Job], workers: int, fresh: bool, store: bool, progress: Progress
) -> list[Replication]:
    if not isinstance(workers, int) or (workers < 1 and workers != -1):
        raise InputError(f"workers must be at least 1, or -1 for every core, not {workers!r}.")
    done = {} if fresh or not store else {job: found for job in jobs if (found := cache.load(job))}

    def report() -> None:
        progress(len(done) / len(jobs), f"{len(done)} of {len(jobs)} replications")

    report()
    if missing := [job for job in jobs if job not in done]:
        with _running(missing, workers, progress) as records:
            for job, record in zip(missing, records, strict=True):
                done[job] = cache.keep(job, record, store)
                report()
    return [done[job] for job in jobs]


@contextmanager
def _running(jobs: Sequence[Job], workers: int, progress: Progress) -> Iterator[Iterator[Record]]:
    cores = joblib.cpu_count()
    n_jobs = min(cores if workers == -1 else workers, cores, len(jobs))
    # Without max_nbytes, joblib would pass a visitor's rows through temporary files.
    parallel = joblib.Parallel(n_jobs, return_as="generator", batch_size=1, max_nbytes=None)
    while not _pool_lock.acquire(timeout=0.5):
        progress(0, "Waiting for another study to finish")
    try:
        records = parallel(map(joblib.delayed(_compute), jobs))
        try:
            yield records
        finally:
            # A caller may stop by raising from its progress bar; joblib warns of the cancelled work.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                records.close()
    except BrokenExecutor as error:
        raise InputError("A worker stopped, perhaps for lack of memory. Try fewer workers.") from error
    except SolverError as error:
        raise InputError(f"A replication could not be solved: {error}") from error
    finally:
        _pool_lock.release()


def _compute(job: Job) -> Record:
    # Threaded sums round differently, and joblib's thread limit varies with the number of workers.
    with threadpool_limits(1):
        return job.trial(*job.data, **job.settings)
