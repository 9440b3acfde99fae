"""Decomposes photos and folders of them into a folder. One bad photo does not stop the rest."""

from collections.abc import Iterator, Sequence

from unshade.batch.jobs import Job
from unshade.batch.journal import Journal
from unshade.batch.local import run_locally
from unshade.batch.steps import Outcome
from unshade.core.errors import needs_extra
from unshade.io.atomic import remove_leftovers
from unshade.models.registry import Choice


def run(
    jobs: Sequence[Job], journal: Journal, model: Choice, ray: str | None = None
) -> Iterator[Outcome]:
    remove_leftovers(output for job in jobs for output in job.outputs)
    if ray is None:
        return run_locally(jobs, model.load(), journal)
    try:
        from unshade.batch.cluster import run_on_ray
    except ModuleNotFoundError as error:
        raise needs_extra("--ray", error.name, "ray") from error
    return run_on_ray(jobs, model, journal, ray)
