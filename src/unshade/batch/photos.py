"""Decomposes a list of photos into a folder. One bad photo does not stop the rest."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from unshade.core.errors import UnshadeError, explain
from unshade.io.layer_files import is_foreign, saved_paths
from unshade.io.sheet import write_layer_sheet
from unshade.models.base import Model
from unshade.pipeline import decompose


@dataclass(frozen=True)
class Job:
    photo: Path
    target: Path  # the name to save under
    sheet: Path | None

    def outputs(self) -> list[Path]:
        return saved_paths(self.target) + ([self.sheet] if self.sheet else [])


def plan(photos: Sequence[Path], folder: Path, suffix: str) -> list[Job]:
    """Names each photo's outputs, so that no two share one and none replaces a photo."""
    given = {Path(os.path.abspath(photo)): photo for photo in photos}
    # Letter case does not tell files apart on every disk.
    stems = Counter(path.stem.casefold() for path in given)
    names = Counter(path.name.casefold() for path in given)
    namesakes = [path.parent for path in given if names[path.name.casefold()] > 1]
    common = len(os.path.commonprefix([parent.parts for parent in namesakes]))  # noqa: RUF071
    jobs = []
    for path, photo in given.items():
        name = path.stem if stems[path.stem.casefold()] == 1 else path.name
        apart = path.parent.parts[common:] if names[path.name.casefold()] > 1 else ()
        home = folder.joinpath(*(part.strip("\\/:") for part in apart))  # a drive becomes a folder
        sheet = home / f"{name}_sheet.jpg" if suffix in (".png", ".tiff") else None
        jobs.append(Job(photo, home / f"{name}{suffix}", sheet))

    owners = {str(photo.resolve()).casefold(): f"the photo {photo}" for photo in given.values()}
    for job in jobs:
        for output in job.outputs():
            key = str(output.resolve()).casefold()
            if key in owners:
                raise UnshadeError(
                    f"{job.photo}: its output {output} would replace {owners[key]}; "
                    "choose another folder or name"
                )
            owners[key] = f"that of {job.photo}"
    return jobs


def run(
    jobs: Sequence[Job], model: Model, linear: bool = False, overwrite: bool = False
) -> Iterator[tuple[Job, str | None]]:
    """Each job as it ends, with one line that says why if it failed."""
    for job in jobs:
        try:
            _run_one(job, model, linear, overwrite)
        except (UnshadeError, OSError) as error:
            yield job, explain(error)
        except Exception as error:  # such as running out of memory: the next photo may still do
            yield job, explain(UnshadeError(f"{job.photo}: failed with {error!r}"))
        else:
            yield job, None


def _run_one(job: Job, model: Model, linear: bool, overwrite: bool) -> None:
    for output in job.outputs():
        if not overwrite and is_foreign(output):
            raise UnshadeError(
                f"{output}: exists and was not made by Unshade; move it, or pass --overwrite"
            )
    layers = decompose(job.photo, model, linear=linear)
    layers.save(job.target)
    if job.sheet:
        write_layer_sheet(layers, job.sheet)
