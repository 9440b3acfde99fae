"""Reads a video's frames as photos, through PyAV."""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorRange, Colorspace, Interpolation

from unshade.core.errors import UnshadeError
from unshade.io.decoders.stored import Stored, split_alpha
from unshade.io.photo import Photo, to_photo
from unshade.io.reader import check_size, first_bytes
from unshade.io.spaces import Space, from_cicp

# Playlists are left out, because they would open other files and addresses.
OPENING = {
    "format_whitelist": "mov,matroska,avi,mxf,mpegts,mpeg,ogg,asf,flv",
    "protocol_whitelist": "file",
}
SLACK = 0.25  # seconds, besides a frame, by which a video may end before its stated length
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
MATRICES = {1: Colorspace.ITU709, 5: Colorspace.ITU601, 6: Colorspace.ITU601, 9: Colorspace.BT2020}


class Coding(NamedTuple):
    """How a video holds its pictures. Colour codes are H.273's."""

    matrix: Colorspace = Colorspace.ITU709
    primaries: int = 1
    transfer: int = 1
    full_range: bool = False
    deep: bool = False
    rotation: int = 0  # degrees counter-clockwise, from stored to upright
    flipped: bool = False  # top to bottom, before that turn

    @property
    def is_hdr(self) -> bool:
        return isinstance(self.space.curve, str)

    @property
    def space(self) -> Space:
        return from_cicp(self.primaries, self.transfer)

    @property
    def range(self) -> ColorRange:
        return ColorRange.JPEG if self.full_range else ColorRange.MPEG


def _colours_of(frame: av.VideoFrame) -> Coding:
    # Players take an untagged picture's matrix from its size.
    usual = Colorspace.ITU709 if min(frame.width, frame.height) > 576 else Colorspace.ITU601
    return Coding(
        MATRICES.get(frame.colorspace, usual),
        frame.color_primaries,
        frame.color_trc,
        frame.color_range == ColorRange.JPEG and not frame.format.is_rgb,
        frame.format.components[0].bits > 8,
    )


def _coding_of(first: av.VideoFrame) -> Coding:
    """The first frame's orientation is the whole video's."""
    # `first.side_data` would tie the frame into a cycle, and so keep it in memory.
    display = cast(Any, SideDataContainer)(first).get("DISPLAYMATRIX")
    matrix = np.eye(3) if display is None else np.frombuffer(display, "i4").reshape(3, 3)
    return _colours_of(first)._replace(
        rotation=90 * round(first.rotation / 90), flipped=bool(np.linalg.det(matrix) < 0)
    )


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    first_bytes(path, str(path))
    try:
        with av.open(str(path.absolute()), container_options=OPENING) as container:
            if not container.streams.video:
                raise UnshadeError(f"{path}: holds no video")
            stream = container.streams.video[0]
            check_size(stream.codec_context.height, stream.codec_context.width, str(path))
            yield container
    except av.FFmpegError as error:
        raise UnshadeError(f"{path}: not a whole video ({error.strerror})") from error


def survey(path: Path) -> tuple[list[int | None], Coding]:
    """Each frame's time stamp, and the first one's coding. All are decoded, to find damage."""
    stamps: list[int | None] = []
    coding, packets, end = None, 0, 0.0
    with open_video(path) as container:
        stream = container.streams.video[0]
        for packet in container.demux():
            if (time := packet.dts if packet.pts is None else packet.pts) and packet.time_base:
                end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream:
                continue
            packets += packet.size > 0
            for frame in stream.decode(packet):
                coding = coding or _coding_of(frame)
                stamps.append(frame.pts)
        end += SLACK + float(1 / (stream.guessed_rate or 1))
        if (
            coding is None
            or end < _stated_seconds(container)
            or packets < len(stream.index_entries)
        ):
            raise UnshadeError(f"{path}: cut off after {len(stamps)} frames")
    return stamps, coding


def _stated_seconds(container: InputContainer) -> float:
    """For containers that state their length, but have no table of frames in front."""
    stream = container.streams.video[0]
    if container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    stated = container.format.name.startswith(("matroska", "mxf"))
    return stated * (container.duration or 0) / av.time_base


def read_frames(
    path: Path, wanted: Container[int], space: Space | None
) -> Iterator[tuple[int, Photo]]:
    with open_video(path) as container:
        stream = container.streams.video[0]
        tags = {"PixelAspectRatio": float(stream.sample_aspect_ratio or 1)}
        first = None
        for index, frame in enumerate(_progressive(container.decode(stream))):
            first = first or _coding_of(frame)
            if index in wanted:
                coding = _colours_of(frame)
                alpha = any(component.is_alpha for component in frame.format.components)
                layout = (("rgb24", "rgba"), ("rgb48le", "rgba64le"))[coding.deep][alpha]
                pixels = frame.to_ndarray(
                    format=layout,
                    src_colorspace=coding.matrix,
                    src_color_range=coding.range,
                    dst_color_range=ColorRange.JPEG,
                    interpolation=EXACT,
                )
                upright = np.rot90(pixels[::-1] if first.flipped else pixels, first.rotation // 90)
                stored = Stored(*split_alpha(upright), space=coding.space, tags=tags)
                yield index, to_photo(stored, space, str(path))


def _progressive(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """A frame for each frame. One that is marked as interlaced is rebuilt from its first field."""
    # A filter takes one size and format, and these may change where recordings were joined.
    runs = groupby(frames, lambda f: (f.interlaced_frame, f.width, f.height, f.format.name))
    for (interlaced, width, height, layout), run in runs:
        if not interlaced:
            yield from run
            continue
        graph = Graph()
        source = graph.add("buffer", video_size=f"{width}x{height}", pix_fmt=layout, time_base="1")
        graph.link_nodes(source, graph.add("bwdif", "send_frame"), graph.add("buffersink"))
        for frame in chain(run, [None]):
            graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield graph.vpull()
