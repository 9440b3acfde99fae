"""Carries a video's audio over to another."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from av.container import InputContainer, OutputContainer

# FFmpeg's own lists also have codecs that its writers then refuse.
_APPLE = {"aac", "ac3", "alac", "eac3", "mp3"}
TAKES = {"mov": _APPLE, "mp4": _APPLE | {"flac", "opus"}, "webm": {"opus", "vorbis"}}


def sound(original: InputContainer, output: OutputContainer, start: Fraction) -> Iterator[Any]:
    """Adds the tracks and gives their packets, `start` seconds earlier.

    They are untouched if the container takes them, or else encoded again.
    """
    copies: dict[int, Any] = {}
    encoders: dict[int, Any] = {}
    for track in original.streams.audio:
        if track.codec_context is None:  # such as a phone's spatial track beside the stereo one
            continue
        codec = track.codec_context.codec.canonical_name
        quicktime = output.format.name == "mov" and "mov" in original.format.name
        if codec in TAKES.get(output.format.name, output.supported_codecs) or (
            quicktime and codec.startswith("pcm_")
        ):
            copies[track.index] = output.add_stream_from_template(track)
        else:
            codec = "libopus" if output.format.name == "webm" else "aac"
            layout = {1: "mono", 6: "5.1"}.get(track.codec_context.channels, "stereo")
            encoders[track.index] = output.add_stream(codec, 48_000, layout=layout)

    def packets() -> Iterator[Any]:
        for packet in _in_order(original.demux(streams=[*copies, *encoders]), start):
            if (index := packet.stream_index) in encoders:
                for samples in packet.decode():
                    yield from encoders[index].encode(samples)
            elif packet.size:
                packet.stream = copies[index]
                yield packet
        for encoder in encoders.values():
            yield from encoder.encode()

    return packets() if copies or encoders else iter(())


def _in_order(packets: Iterator[Any], start: Fraction) -> Iterator[Any]:
    """Where recordings were joined, the clock starts again; here it runs on."""
    shifts: dict[int, int] = {}
    latest: dict[int, tuple[int, int]] = {}  # a track's last time and duration
    for packet in packets:
        if packet.dts is not None:
            track = packet.stream_index
            shifts.setdefault(track, -round(start / packet.time_base))
            if track in latest and packet.dts + shifts[track] < latest[track][0]:
                shifts[track] = sum(latest[track]) - packet.dts
            packet.pts = packet.dts = packet.dts + shifts[track]
            latest[track] = packet.dts, packet.duration or 1
        yield packet
