"""The kinds of camera, apart from their code so that the command line starts quickly."""

from typing import Literal, TypeAlias

CameraKind: TypeAlias = Literal["auto", "fixed", "moving", "separate"]
