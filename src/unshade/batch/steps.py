"""The steps of one job, for whichever thread or machine takes them."""

from typing import NamedTuple

from unshade.batch.jobs import Job
from unshade.batch.journal import Receipt, Work, receipt_of
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError, explain
from unshade.io.layer_files import save
from unshade.io.sheet import write_layer_sheet


class Outcome(NamedTuple):
    job: Work
    problem: str | None = None  # one line
    skipped: bool = False  # it was done already


def write_outputs(job: Job, layers: Decomposition) -> list[Receipt]:
    save(layers, job.target, job.settings.options)
    if job.sheet:
        write_layer_sheet(layers, job.sheet)
    return [receipt_of(output) for output in job.outputs]


def failure(job: Work, error: Exception) -> Outcome:
    """Any error, running out of memory included: the next photo may still do."""
    if isinstance(error, UnshadeError | OSError):
        return Outcome(job, explain(error))
    return Outcome(job, explain(UnshadeError(f"{job.photo}: failed with {error!r}")))
