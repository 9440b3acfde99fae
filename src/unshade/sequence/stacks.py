"""Sums up all of a fixed camera's frames in a few pictures, each the median of a stretch."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from unshade.core.arrays import Array

MOST = 24


class Stack(NamedTuple):
    picture: Array
    frames: list[int]


def stacks(pictures: Iterable[tuple[int, Array]], span: range) -> Iterator[Stack]:
    """Few frames stand alone. Of more, at least three go together, to outvote a passer."""
    count = len(span) if len(span) <= MOST else min(MOST, len(span) // 3)
    for _, stretch in groupby(pictures, lambda pair: span.index(pair[0]) * count // len(span)):
        frames: list[int] = []
        picture = _median(stretch, math.ceil(len(span) / count), frames)
        assert picture is not None
        yield Stack(picture, frames)


def _median(pictures: Iterator[tuple[int, Array]], most: int, taken: list[int]) -> Array | None:
    """Of the next so many. It goes by thirds, so that only a few are ever held."""
    if most > 1:
        thirds = (_median(pictures, (most + n) // 3, taken) for n in range(3))
        found = [third for third in thirds if third is not None]
        if len(found) < 3:
            return np.mean(found, axis=0) if found else None
        a, b, c = found
        low, high = np.minimum(a, b), np.maximum(a, b)
        capped = np.minimum(high, c)
        return np.maximum(low, capped)
    if not most or not (pair := next(pictures, None)):
        return None
    taken.append(pair[0])
    return pair[1]
