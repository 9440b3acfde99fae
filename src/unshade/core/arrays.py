"""The array type of every signature. Shapes and colour spaces stand beside the arguments."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
