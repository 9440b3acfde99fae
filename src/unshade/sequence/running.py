"""Makes a clip's files, going on from wherever an earlier run stopped."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from unshade.batch.jobs import Job
from unshade.batch.journal import Entry, Journal, Receipt, Work
from unshade.batch.steps import Outcome, failure, write_outputs
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.io.atomic import remove_leftovers
from unshade.sequence.shot import Shot


def run_frames[AnyJob: Work, Made](
    shot: Shot,
    jobs: Sequence[AnyJob],  # one for each frame
    journal: Journal,
    make: Callable[[Collection[int]], Iterator[tuple[int, Made | UnshadeError]]],
    write: Callable[[AnyJob, Made], list[Receipt]],
) -> Iterator[Outcome]:
    remove_leftovers(output for job in jobs for output in job.outputs)
    contents = shot.clip.digests()
    # A frame's result depends on the other frames too.
    context = hashlib.sha256(f"{shot.asked}{contents}".encode()).hexdigest()
    todo: dict[int, Entry] = {}
    for index, (job, content) in enumerate(zip(jobs, contents, strict=True)):
        try:
            if entry := journal.begin(job, content, context):
                todo[index] = entry
            else:
                yield Outcome(job, skipped=True)
        except (UnshadeError, OSError) as error:
            yield failure(job, error)

    def record(index: int, made: Made | UnshadeError) -> Outcome:
        if isinstance(made, UnshadeError):
            return failure(jobs[index], made)
        try:
            journal.record(jobs[index], todo[index], partial(write, jobs[index], made))
        except (UnshadeError, OSError) as error:
            return failure(jobs[index], error)
        return Outcome(jobs[index])

    if todo:
        yield from written_behind(make(todo), record)


def write_layers(shot: Shot, jobs: Sequence[Job], journal: Journal) -> Iterator[Outcome]:
    def make(todo: Collection[int]) -> Iterator[tuple[int, Decomposition | UnshadeError]]:
        for index, photo, layers, _ in shot.moments(todo):
            made = photo if isinstance(photo, UnshadeError) else layers
            assert made
            yield index, made

    try:
        yield from run_frames(shot, jobs, journal, make, write_outputs)
    except Exception as error:  # the other inputs may still do
        yield failure(jobs[0], error)


def written_behind[Made, Result](
    frames: Iterator[tuple[int, Made]], write: Callable[[int, Made], Result]
) -> Iterator[Result]:
    """Writes each frame while the next is made. The making stays where Ctrl-C reaches it."""
    writing = None
    with ThreadPoolExecutor(1) as writer:
        for frame in frames:
            if writing:
                yield writing.result()
            writing = writer.submit(write, *frame)
        if writing:
            yield writing.result()
