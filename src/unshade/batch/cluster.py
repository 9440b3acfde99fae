"""Runs jobs as Ray tasks. Every node sees the same files under the same paths."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import ray

from unshade.batch.jobs import Job
from unshade.batch.journal import Entry, Journal, Receipt
from unshade.batch.steps import Outcome, failure, write_outputs
from unshade.core.errors import UnshadeError
from unshade.io.atomic import remove_leftovers
from unshade.io.photo import read_photo
from unshade.models.registry import Choice
from unshade.pipeline import decompose_photo

RETRIES = 3  # after a worker's death; a photo that kills four is reported


def run_on_ray(
    jobs: Sequence[Job], model: Choice, journal: Journal, address: str
) -> Iterator[Outcome]:
    """Outcomes come as the jobs end. Only this process writes the journal."""
    checksum, model = model.load().checksum(), model.absolute()
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise UnshadeError(f"{address}: no Ray cluster answers there ({error})") from error
    task: Any = ray.remote(num_cpus=1, max_retries=RETRIES)(_work)
    running: dict[Any, tuple[Job, Entry]] = {}

    def finish_one() -> Outcome:
        (done,), _ = ray.wait(list(running))
        job, entry = running.pop(done)
        try:
            result = ray.get(done)
            if isinstance(result, Outcome):
                return result._replace(job=job)
            journal.finish(job, entry, result)
        except Exception as error:
            return failure(job, error)
        finally:
            journal.abandon(job)
        return Outcome(job)

    try:
        for job in jobs:
            try:
                if entry := journal.begin(job):
                    journal.replacing(job, entry)
                    absolute = replace(
                        job, photo=job.photo.absolute(), target=job.target.absolute()
                    )
                    running[task.remote(absolute, model, checksum)] = job, entry
            except (UnshadeError, OSError) as error:
                yield failure(job, error)
                continue
            if not entry:
                yield Outcome(job, skipped=True)
            # Twice what fits at once keeps workers fed, and lets an autoscaler see demand.
            while len(running) > 2 * max(1, ray.cluster_resources().get("CPU", 0)):
                yield finish_one()
        while running:
            yield finish_one()
    finally:
        ray.shutdown()
        for job, _ in running.values():
            journal.abandon(job)
        remove_leftovers(output for job in jobs for output in job.outputs)


def _work(job: Job, choice: Choice, checksum: str) -> list[Receipt] | Outcome:
    try:
        model = choice.load()  # cached, so once per worker process
        if model.checksum() != checksum:
            raise UnshadeError(f"{job.photo}: its worker has other weights for {choice.name}")
        return write_outputs(job, decompose_photo(read_photo(job.photo, job.settings.space), model))
    except Exception as error:
        return failure(job, error)
