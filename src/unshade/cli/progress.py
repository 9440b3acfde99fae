"""Prints a long job's files and failures as they come."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from unshade.cli.main import report

if TYPE_CHECKING:
    from unshade.batch.steps import Outcome


def notify(line: str) -> None:
    from unshade.core.progress import Bar

    with Bar.external_write_mode(sys.stderr):
        report(line)


def follow(outcomes: Iterable[Outcome], total: int, unit: str) -> int:
    """Returns the number of failures."""
    from unshade.core.progress import Bar

    failed = done_before = 0
    quiet = total < 2 or None
    for job, problem, skipped in Bar(outcomes, total=total, unit=unit, disable=quiet, leave=False):
        if problem:
            notify(problem)
        elif job.outputs and not skipped:
            with Bar.external_write_mode(sys.stderr):
                print(*job.outputs, sep="\n", flush=True)
        failed, done_before = failed + bool(problem), done_before + skipped
    if done_before:
        report(f"skipped {done_before} of {total}: done already")
    return failed
