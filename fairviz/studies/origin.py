"""Words for a study's result."""

from fairviz.studies.runner import StudyResult


def origin_of(result: StudyResult) -> str:
    """Stored numbers are never passed off as fresh ones."""
    when = f"{result.computed_at:%Y-%m-%d at %H:%M} UTC"
    return (
        f"Stored result, computed on this machine on {when}."
        if result.from_cache
        else f"Freshly computed on {when}."
    )
