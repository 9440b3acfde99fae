"""Runs jobs in this process: one photo is read, and one written, while a third is decomposed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from unshade.batch.jobs import Job
from unshade.batch.journal import Entry, Journal
from unshade.batch.steps import Outcome, failure, write_outputs
from unshade.core.decomposition import Decomposition
from unshade.io.photo import Photo, read_photo
from unshade.models.base import Model
from unshade.pipeline import decompose_photo

LARGE_PIXELS = 16_000_000  # above this, two photos' layers are never in memory at once


def run_locally(jobs: Sequence[Job], model: Model, journal: Journal) -> Iterator[Outcome]:
    """Outcomes come in the order of the jobs."""

    def read(job: Job) -> tuple[Entry, Photo] | None:
        entry = journal.begin(job)
        return (entry, read_photo(job.photo, job.settings.space)) if entry else None

    def write(job: Job, entry: Entry, layers: Decomposition) -> Outcome:
        try:
            journal.record(job, entry, lambda: write_outputs(job, layers))
        except Exception as error:
            return failure(job, error)
        return Outcome(job)

    def decompose(job: Job, reading: Future[tuple[Entry, Photo] | None]) -> Future[Outcome]:
        try:
            if not (ready := reading.result()):
                return writer.submit(Outcome, job, skipped=True)
            entry, photo = ready
            if writing and photo.linear.size > 3 * LARGE_PIXELS:
                writing.result()
            return writer.submit(write, job, entry, decompose_photo(photo, model))
        except Exception as error:
            return writer.submit(failure, job, error)

    writing: Future[Outcome] | None = None
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as writer:
        ahead = [reader.submit(read, job) for job in jobs[:1]]
        for index, job in enumerate(jobs):
            ahead += [reader.submit(read, job) for job in jobs[index + 1 : index + 2]]
            earlier, writing = writing, decompose(job, ahead.pop(0))
            if earlier:
                yield earlier.result()
        if writing:
            yield writing.result()
