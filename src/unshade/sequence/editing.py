"""Applies one recipe to a whole clip, and writes frames or a video."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from unshade.batch.jobs import identity, occupied
from unshade.batch.journal import Journal, Receipt, receipt_of
from unshade.batch.steps import Outcome
from unshade.core.errors import UnshadeError
from unshade.edit import Edited, Recipe, render
from unshade.io.photo import Photo
from unshade.io.photo_files import PICTURE_SUFFIXES
from unshade.io.pixels import PHOTO_SUFFIXES, RAW_SUFFIXES
from unshade.sequence import names
from unshade.sequence.carrying import Carrier
from unshade.sequence.clips import Clip, Video, with_pyav
from unshade.sequence.running import run_frames, written_behind
from unshade.sequence.shot import Shot

LIGHT_SUFFIXES = RAW_SUFFIXES | {".cin", ".dpx", ".hdr", ".pfm"}  # what a PNG would clip
USUAL_RATE = 24


class FrameJob(NamedTuple):
    photo: Path
    outputs: list[Path]
    settings: str


def edited_frames(
    shot: Shot, recipe: Recipe, wanted: Collection[int]
) -> Iterator[tuple[int, Edited | UnshadeError]]:
    carrier = Carrier(recipe, shot.first, shot.camera == "moving")
    wanted, found = set(wanted), True
    later = shot.clip.read(range(shot.opening[0] + 1, len(shot.clip.frames)))
    steps = carrier.following(p for _, p in later if isinstance(p, Photo) and shot.fits(p))
    for index, photo, layers, in_front in shot.moments(wanted, from_start=bool(carrier.surfaces)):
        name = shot.clip.frames[index].path
        if isinstance(photo, UnshadeError):
            if index in wanted:
                yield index, photo
            continue
        if carrier.surfaces and index > shot.opening[0] and shot.fits(photo):
            was_found, found = found, next(steps, False)
            if was_found and not found:
                shot.notify(f"{name}: the edited surface is lost; check the frames from here on")
        if layers:
            try:
                yield index, render(layers, carrier.now(in_front))
            except UnshadeError as error:  # a frame of another shape than the masks
                yield index, UnshadeError(f"{name}: {error}")


def destinations(clip: Clip, output: Path, inputs: Sequence[Path] = ()) -> list[Path]:
    """The files that writing to `output` makes, once it is clear that none of them is an input."""
    if names.is_video(output):
        with_pyav("video_writer", output).check_video_name(output)
        paths = [output]
    elif names.is_pattern(output) and output.suffix.lower() in PICTURE_SUFFIXES:
        paths = [names.numbered(output, frame.number) for frame in clip.frames]
    elif output.is_file() or (output.suffix.lower() in PHOTO_SUFFIXES and not output.is_dir()):
        raise UnshadeError(
            f"{output}: a clip goes to a folder, a video, or a pattern such as a.####.png "
            f"that ends in one of {', '.join(PICTURE_SUFFIXES)}"
        )
    else:
        paths = [output / _writable(frame.path) for frame in clip.frames]
    sources = [clip.path, *(frame.path for frame in clip.frames if frame.path.exists()), *inputs]
    taken = dict.fromkeys(occupied(sources), "is one of the inputs")
    for path in paths:
        if (key := identity(path)) in taken:
            raise UnshadeError(f"{path}: {taken[key]}; choose another output")
        taken[key] = "would be written for two frames"
    if not names.is_video(output) and paths[0].parent.resolve() == clip.path.resolve():
        raise UnshadeError(f"{output}: would lie among the frames; choose another folder")
    return paths


def write_edit(
    shot: Shot, recipe: Recipe, output: Path, fps: float | None = None, overwrite: bool = False
) -> Iterator[Outcome]:
    """An outcome for each frame. A video's frames all name the one file, which comes last."""
    paths, frames = destinations(shot.clip, output), shot.clip.frames
    if fps is not None and not (names.is_video(output) and not isinstance(shot.clip, Video)):
        raise UnshadeError("fps is for turning frames into a video; a video keeps its own timing")
    if fps is not None and not 0.01 <= fps <= 1000:
        raise UnshadeError(f"fps: should be from 0.01 to 1000, not {fps:g}")
    if names.is_video(output):
        return _write_video(shot, recipe, output, fps)
    settings = hashlib.sha256(f"{recipe.to_json()}{shot.clip.space}".encode()).hexdigest()
    jobs = [FrameJob(f.path, [path], settings) for f, path in zip(frames, paths, strict=True)]

    def write(job: FrameJob, picture: Edited) -> list[Receipt]:
        picture.save(job.outputs[0])
        return [receipt_of(job.outputs[0])]

    journal = Journal(paths[0].parent, shot.model.checksum(), overwrite, noted=False)
    return run_frames(shot, jobs, journal, lambda todo: edited_frames(shot, recipe, todo), write)


def _write_video(shot: Shot, recipe: Recipe, output: Path, fps: float | None) -> Iterator[Outcome]:
    writer, clip = with_pyav("video_writer", output), shot.clip
    if isinstance(clip, Video):
        source = writer.Source(clip.path, clip.stamps, clip.coding)
    else:
        tagged = shot.opening[1].origin.tags.get("FramesPerSecond")
        source = _rate(fps) if fps else Fraction(*tagged or [USUAL_RATE])
    with writer.video_file(output, source) as add:

        def write(index: int, picture: Edited | UnshadeError) -> int:
            if isinstance(picture, UnshadeError):  # leaving it out would shift all that follows
                raise picture
            add(picture)
            return index

        for index in written_behind(edited_frames(shot, recipe, range(len(clip.frames))), write):
            if index < len(clip.frames) - 1:
                yield Outcome(FrameJob(clip.frames[index].path, [], ""))
    yield Outcome(FrameJob(clip.frames[-1].path, [output], ""))


def _rate(fps: float) -> Fraction:
    """People type 23.976 for 24000/1001."""
    television = Fraction(1000 * round(fps), 1001)
    return television if abs(television - fps) < 0.005 < fps % 1 else Fraction(str(round(fps, 3)))


def _writable(frame: Path) -> str:
    suffix = frame.suffix.lower()
    if suffix in PICTURE_SUFFIXES:
        return frame.name
    return frame.stem + (".exr" if suffix in LIGHT_SUFFIXES else ".png")
