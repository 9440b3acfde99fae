"""Edits as typed steps of a recipe, and the one function that renders them."""

from unshade.edit.recipe import Recipe
from unshade.edit.rendering import Edited, render
from unshade.edit.scene import Scene
from unshade.edit.selection import select
from unshade.edit.steps import (
    DirectionalLight,
    Environment,
    Exposure,
    Insert,
    LiftShadows,
    Neutralize,
    PointLight,
    Recolor,
    ReduceHighlights,
    Relight,
    Retexture,
    SpotLight,
    Unlight,
)

__all__ = [
    "DirectionalLight",
    "Edited",
    "Environment",
    "Exposure",
    "Insert",
    "LiftShadows",
    "Neutralize",
    "PointLight",
    "Recipe",
    "Recolor",
    "ReduceHighlights",
    "Relight",
    "Retexture",
    "Scene",
    "SpotLight",
    "Unlight",
    "render",
    "select",
]
