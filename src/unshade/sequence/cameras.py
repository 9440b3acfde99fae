"""The kinds of camera, apart from their code so that the command line starts quickly."""

from typing import Literal

CameraKind = Literal["auto", "fixed", "moving", "separate"]
