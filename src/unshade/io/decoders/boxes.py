"""The few header fields of AVIF and JPEG XL that their decoders do not give before decoding."""

import struct
from collections.abc import Iterator
from mmap import ACCESS_READ, mmap
from pathlib import Path

JXL_RATIOS = (0, 1, 1.2, 4 / 3, 1.5, 16 / 9, 1.25, 2)


def primary_properties(data: bytes) -> list[tuple[bytes, bytes]]:
    """The kinds and contents of the boxes that describe an AVIF's main picture."""
    meta = _children(_children(data)[b"meta"][4:])
    primary = int.from_bytes(meta[b"pitm"][4:])
    properties = _children(meta[b"iprp"])
    listed = [(k, properties[b"ipco"][a:b]) for k, a, b in _boxes(properties[b"ipco"])]
    links = properties[b"ipma"]
    id_size, index_size, at = 4 if links[0] else 2, 1 + links[3] % 2, 8
    while at < len(links):
        item, count = int.from_bytes(links[at : at + id_size]), links[at + id_size]
        first, at = at + id_size + 1, at + id_size + 1 + count * index_size
        if item == primary:  # each index's top bit marks it as essential
            starts = range(first, at, index_size)
            found = [int.from_bytes(links[i : i + index_size]) for i in starts]
            return [listed[i - 1] for n in found if (i := n % 2 ** (8 * index_size - 1))]
    return []


def jxl_size(path: Path) -> tuple[int, int]:
    """Height and width, before any orientation."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        skips = {b"jxlc": 0, b"jxlp": 4}
        streams = (start + skips[kind] for kind, start, _ in _boxes(data) if kind in skips)
        at = 0 if data[:2] == b"\xff\x0a" else next(streams, len(data))
        bits = int.from_bytes(data[at + 2 : at + 12], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 2**count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eights else take((9, 13, 18, 30)[take(2)]) + 1

    in_eights = take(1)
    height = side()
    return height, int(height * JXL_RATIOS[take(3)]) or side()


def _boxes(data: bytes | mmap) -> Iterator[tuple[bytes, int, int]]:
    """Each box's kind, and where its content starts and ends."""
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        header = 16 if size == 1 else 8
        size = int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size or len(data) - at
        yield kind, at + header, at + size
        at += max(size, header)


def _children(data: bytes) -> dict[bytes, bytes]:
    return {kind: data[start:end] for kind, start, end in _boxes(data) if kind != b"mdat"}
