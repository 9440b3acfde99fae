"""Each edit of one photo."""

import json
from pathlib import Path
from typing import Any

import timing
from timing import Cost

import unshade
from suite.bench import Bench
from suite.plans import Size

FLOOR = (0.5, 0.9)
QUAD = [(0.3, 0.1), (0.7, 0.15), (0.7, 0.5), (0.3, 0.55)]


def steps(mask: str, picture: str) -> dict[str, dict[str, Any]]:
    relight = {"type": "relight", "original": 0.6}
    lamp = {"type": "point", "position": (0.3, 0.3)}
    spot = {"type": "spot", "position": (0, 0), "target": FLOOR}
    return {
        "Distant light": relight | {"lights": [{"type": "directional", "direction": (1, 1, 1)}]},
        "Lamp and spot": relight | {"lights": [lamp, spot]},
        "Environment": relight | {"environment": {"image": picture}},
        "Exposure": {"type": "exposure", "stops": -1},
        "Lift shadows": {"type": "lift_shadows"},
        "Reduce highlights": {"type": "reduce_highlights"},
        "Neutralise": {"type": "neutralize"},
        "Unlight": {"type": "unlight"},
        "Recolour": {"type": "recolor", "mask": mask, "color": "#789"},
        "Retexture": {"type": "retexture", "mask": mask, "texture": picture},
        "Insert": {"type": "insert", "image": picture, "corners": QUAD},
    }


def select(photo: Path) -> Cost:
    layers = unshade.decompose(photo)
    return timing.cost(lambda: unshade.select(layers, FLOOR))


def render(photo: Path, recipe_file: Path) -> Cost:
    layers, recipe = unshade.decompose(photo), unshade.Recipe.load(recipe_file)
    return timing.cost(lambda: unshade.render(layers, recipe))


def run(bench: Bench) -> None:
    def recipe(name: str, size: Size) -> Path:
        step = steps(bench.mask(size).name, bench.texture().name)[name]
        (path := bench.folder / "recipe.json").write_text(json.dumps({"steps": [step]}))
        return path

    def library(name: str, size: Size) -> Cost:
        if name == "Select":
            return timing.fresh(select, bench.photo(size))
        return timing.fresh(render, bench.photo(size), recipe(name, size))

    def command(name: str, size: Size) -> Cost:
        photo, out = bench.photo(size), bench.out()
        if name == "Select":
            at = f"{FLOOR[0] * size.width},{FLOOR[1] * size.height}"
            return timing.command("select", photo, "-o", out / "mask.png", "--at", at)
        return timing.command("edit", photo, recipe(name, size), "-o", out / "edited.jpg")

    plan, names = bench.plan, ["Select", *steps("", "")]
    note = (
        "`render` from layers in memory, with no analysis reused; and `unshade edit` from a JPEG "
        "to a JPEG, which decomposes too. Masks cover half of the photo."
    )
    costs = bench.grid("Editing", note, names, (library, plan.sizes), (command, [plan.large]))
    bench.figures["edit"] = max(costs[name, "Library", plan.large].seconds for name in names)
