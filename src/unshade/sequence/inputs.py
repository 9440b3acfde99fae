"""Which of a command's inputs are clips, and which are photos that stand alone."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unshade.batch.finding import Found, expand, find_photos
from unshade.core.errors import UnshadeError, explain
from unshade.io.photo import Photo, read_photo
from unshade.io.spaces import Space
from unshade.sequence import matching, names
from unshade.sequence.cameras import CameraKind
from unshade.sequence.clips import Clip, Files, Video, folder_clip, open_clip

FEWEST_FRAMES = 8  # for a folder to be taken as a clip unasked
PAIRS = 6
# Such as IMG_0001 and _DSC0001. A shoot on a tripod looks much like a time-lapse, and is commoner.
CAMERA_NAME = re.compile(r"[A-Z_][A-Z0-9_]{3}[0-9]{4}")


class Inputs(NamedTuple):
    found: list[Found]  # every photo and frame, once
    clips: list[Clip]
    problems: list[str]


def find_inputs(
    inputs: Sequence[Path], output: Path, camera: CameraKind, space: Space | None
) -> Inputs:
    given = list(dict.fromkeys(path for item in inputs for path in expand(item)))
    named = dict.fromkeys(path for path in given if names.is_video(path) or names.is_pattern(path))
    found, problems = find_photos([path for path in given if path not in named], output)
    clips = list(_folder_clips(found, set(given), camera, space)) if camera != "separate" else []
    seen = {os.path.abspath(photo) for photo, _ in found}
    for path in named:
        try:
            clip = open_clip(path, space)
        except (UnshadeError, OSError) as error:
            problems.append(explain(error))
            continue
        if isinstance(clip, Video) and os.path.abspath(clip.frames[0].path) in seen:
            clip.name_frames(path.name)  # such as a.mov beside a.mp4
        if twice := [f.path for f in clip.frames if os.path.abspath(f.path) in seen]:
            problems.append(f"{path}: its frame {twice[0].name} is among the other inputs too")
            continue
        seen.update(os.path.abspath(frame.path) for frame in clip.frames)
        found += [Found(frame.path, Path()) for frame in clip.frames]
        if camera != "separate" or not isinstance(clip, Files):
            clips.append(clip)
    return Inputs(found, clips, problems)


def _folder_clips(
    found: Sequence[Found], given: set[Path], camera: CameraKind, space: Space | None
) -> Iterator[Clip]:
    folders = defaultdict(list)
    for photo, _ in found:
        if camera != "auto" or photo not in given:
            folders[photo.parent].append(photo)
    for folder, files in folders.items():
        if camera != "auto" or _is_clip(files, space):
            yield folder_clip(folder, files, space)


def _is_clip(files: Sequence[Path], space: Space | None) -> bool:
    if len(files) < FEWEST_FRAMES or CAMERA_NAME.fullmatch(files[0].stem):
        return False
    if not (series := names.one_series(files)):
        return False
    ordered = list(series.values())

    def neighbours() -> Iterator[tuple[Photo, Photo]]:
        for pair in range(PAIRS):
            at = pair * (len(ordered) - 2) // (PAIRS - 1)
            try:
                yield read_photo(ordered[at], space), read_photo(ordered[at + 1], space)
            except Exception:  # it is reported in its turn
                continue

    return matching.is_one_shot(neighbours())
