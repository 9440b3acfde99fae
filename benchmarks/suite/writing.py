"""Each format out, and layer files back in."""

from pathlib import Path

import timing
from timing import Cost

import unshade
from suite.bench import Bench
from suite.plans import Size

LAYER_FILES = ("png", "tiff", "exr", "exr --half", "psd", "npz")
PICTURES = ("jpg", "png", "webp", "tif", "exr")


def save_layers(photo: Path, stem: Path, kind: str) -> Cost:
    layers, path = unshade.decompose(photo), stem.with_suffix(f".{kind.split()[0]}")
    return timing.cost(lambda: layers.save(path, half="--half" in kind))


def save_picture(photo: Path, path: Path) -> Cost:
    picture = unshade.render(unshade.decompose(photo), unshade.Recipe(steps=[]))
    return timing.cost(lambda: picture.save(path))


def load_layers(path: Path) -> Cost:
    return timing.cost(lambda: unshade.load(path))


def layers_out(bench: Bench) -> None:
    def library(kind: str, size: Size) -> Cost:
        return timing.fresh(save_layers, bench.photo(size), bench.out() / "layers", kind)

    def command(kind: str, size: Size) -> Cost:
        return timing.command(
            "decompose", bench.photo(size), "-o", bench.out(), "--format", *kind.split()
        )

    plan = bench.plan
    note = "`layers.save` alone, with the layers in its memory; and the command, from a JPEG."
    costs = bench.grid(
        "Writing layers",
        note,
        LAYER_FILES,
        (library, plan.sizes),
        (command, [plan.medium, plan.large]),
    )
    bench.figures["exr"], bench.figures["exr peak"] = costs["exr", "Command", plan.large]


def layers_in(bench: Bench) -> None:
    def saved(kind: str, size: Size) -> Path:
        suffix = kind.split()[0]
        folder = bench.once(
            f"layers-{size.width}-{kind}",
            lambda folder: unshade.decompose(bench.photo(size)).save(
                folder / f"layers.{suffix}", half="--half" in kind
            ),
        )
        return folder / f"layers.{suffix}"

    def library(kind: str, size: Size) -> Cost:
        return timing.fresh(load_layers, saved(kind, size))

    def command(kind: str, size: Size) -> Cost:
        return timing.command(
            "relight", saved(kind, size), "-o", bench.out() / "lit.jpg", "--light=1,1,1"
        )

    note, sizes = "`unshade.load`; and `unshade relight` from them to a JPEG.", [bench.plan.medium]
    bench.grid("Loading layers", note, LAYER_FILES, (library, sizes), (command, []))


def pictures_out(bench: Bench) -> None:
    def library(suffix: str, size: Size) -> Cost:
        return timing.fresh(save_picture, bench.photo(size), bench.out() / f"lit.{suffix}")

    def command(suffix: str, size: Size) -> Cost:
        return timing.command(
            "relight", bench.photo(size), "-o", bench.out() / f"lit.{suffix}", "--light=1,1,1"
        )

    note, sizes = "An edit's `save` alone; and `unshade relight` from a JPEG.", [bench.plan.medium]
    bench.grid("Writing pictures", note, PICTURES, (library, sizes), (command, []))


def run(bench: Bench) -> None:
    layers_out(bench)
    layers_in(bench)
    pictures_out(bench)
