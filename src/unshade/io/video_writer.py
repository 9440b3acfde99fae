"""Writes pictures as a video, with the timing, rotation, colour and sound of their source."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange

from unshade.core.bands import map_bands
from unshade.core.colour import quantise
from unshade.core.errors import UnshadeError
from unshade.io.atomic import atomic_path, remove_leftovers
from unshade.io.photo import Photo
from unshade.io.spaces import to_display
from unshade.io.video import EXACT, Coding, open_video
from unshade.io.video_sound import sound

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
ENCODERS = {
    "libx264": {"crf": "14", "preset": "faster"},
    "libx265": {"crf": "16", "preset": "faster", "x265-params": "log-level=error"},
    "libvpx-vp9": {"crf": "18", "b": "0", "cpu-used": "5", "row-mt": "1"},
    "prores_ks": {"profile": "hq"},
}


class Source(NamedTuple):
    """The video that the pictures were made from."""

    path: Path
    stamps: list[int | None]
    coding: Coding


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in CONTAINERS:
        raise UnshadeError(f"{path}: a video's name ends in one of {', '.join(CONTAINERS)}")


@contextmanager
def video_file(path: Path, source: Source | Fraction) -> Iterator[Callable[[Photo], None]]:
    """Gives a function to add pictures with. `source` is a frame rate if they have no video."""
    check_video_name(path)
    remove_leftovers([path])
    with atomic_path(path) as partial, ExitStack() as opened:
        original = (
            opened.enter_context(open_video(source.path)) if isinstance(source, Source) else None
        )
        try:
            with av.open(str(partial.absolute()), "w", CONTAINERS[path.suffix.lower()]) as output:
                encoder = _Encoder(output, source, original)
                yield encoder.add
                encoder.finish()
        except av.FFmpegError as error:
            raise UnshadeError(f"{path}: cannot be written ({error.strerror})") from error


class _Encoder:
    def __init__(
        self, output: OutputContainer, source: Source | Fraction, original: InputContainer | None
    ) -> None:
        self.output, self.original = output, original
        self.template = cast(Any, original.streams.video[0] if original else None)
        self.stream: Any = None
        self.times: Iterator[int | None] = count()
        if isinstance(source, Fraction):
            self.coding, self.rate, self.tick = Coding(), source, 1 / source
            return
        self.coding, self.rate = source.coding, self.template.guessed_rate or Fraction(24)
        self.tick, known = 1 / self.rate, [stamp for stamp in source.stamps if stamp is not None]
        # A broadcast's or a camcorder's clock does not start at zero.
        self.start = Fraction(max(self.template.container.start_time or 0, 0), av.time_base)
        if source.stamps == sorted(set(known)):  # an AVI's follow the order of decoding
            self.tick = self.template.time_base
            self.times = (stamp - round(self.start / self.tick) for stamp in known)

    def add(self, picture: Photo) -> None:
        if self.stream is None and self.original is None:
            self.coding = Coding(deep=picture.origin.deep)
        frame = _frame(picture, self.coding)
        if self.stream is None:
            self._start(frame.width, frame.height, picture.origin.tags.get("PixelAspectRatio", 1))
        context = self.stream.codec_context
        frame = frame.reformat(
            context.width,
            context.height,
            context.pix_fmt,
            dst_colorspace=self.coding.matrix,
            src_color_range=ColorRange.JPEG,
            dst_color_range=self.coding.range,
            interpolation=EXACT,
        )
        frame.pts, frame.time_base = next(self.times), self.tick
        self.output.mux(self.stream.encode(frame))
        for packet in self.sound:  # kept level with the picture, so that neither piles up
            seconds = (packet.pts or 0) * packet.time_base
            self.output.mux(packet)
            if seconds > frame.time:
                break

    def finish(self) -> None:
        for packet in chain(self.stream.encode(), self.sound):
            self.output.mux(packet)

    def _start(self, width: int, height: int, pixel_aspect: float) -> None:
        coding = self.coding
        name, layout = _codec(self.output, self.template, coding, (width, height))
        self.stream = self.output.add_stream(name, self.rate, ENCODERS[name], time_base=self.tick)
        context = self.stream.codec_context
        context.width, context.height, context.pix_fmt = width, height, layout
        context.colorspace, context.color_range = coding.matrix, coding.range
        context.color_primaries, context.color_trc = coding.primaries, coding.transfer
        context.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        if name == "libx265" and self.output.format.name != "matroska":
            context.codec_tag = "hvc1"  # Apple's players refuse the default tag
        if coding.rotation:
            self.stream.set_display_rotation(coding.rotation)
        self.sound = sound(self.original, self.output, self.start) if self.original else iter(())


def _codec(
    output: OutputContainer, template: Any, coding: Coding, size: tuple[int, int]
) -> tuple[str, str]:
    """The encoder and its pixel format. Halved colour needs even sides."""
    layout = ("yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p") + (
        "10le" if coding.deep else ""
    )
    if output.format.name == "webm":
        return "libvpx-vp9", layout.replace("444", "420")
    if output.format.name == "mov" and template and template.codec_context.name == "prores":
        return "prores_ks", "yuv422p10le"
    # x265 corrupts memory on pictures smaller than one of its blocks.
    return "libx265" if coding.deep and min(size) >= 64 else "libx264", layout


def _frame(picture: Photo, coding: Coding) -> av.VideoFrame:
    white = 1 if coding.is_hdr else picture.origin.white  # HDR is absolute

    def band(rows: slice) -> Any:
        linear = picture.linear[rows] / white
        if picture.alpha is not None:
            linear = linear * picture.alpha[rows, :, None]
        return quantise(to_display(linear, coding.space), np.uint16)

    pixels = np.rot90(map_bands(picture.linear.shape, np.uint16, band), -coding.rotation // 90)
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb48le")
