"""The array type of every signature. Shapes and colour spaces stand beside the arguments."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
