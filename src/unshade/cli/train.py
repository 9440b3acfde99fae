"""`unshade train`"""

import argparse
from pathlib import Path

from unshade.cli.parsing import Output, parse
from unshade.train.settings import PRESETS, TrainSettings


def run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="unshade train",
        description="Train a model. Run the same command again to go on after a stop.",
        epilog="Run `unshade train PRESET --help` for a preset's options.",
    )
    presets = parser.add_subparsers(dest="preset", metavar="PRESET", required=True)
    for name, (summary, _) in PRESETS.items():
        presets.add_parser(name, help=summary)
    name = parser.parse_args(arguments[:1]).preset
    summary, preset = PRESETS[name]

    def options(output: Output, settings: TrainSettings = preset) -> tuple[Path, TrainSettings]:
        return output, settings

    options.__annotations__["settings"] = type(preset)
    options.__doc__ = f"{summary}\n\nArgs:\n    output: The run's folder, for {preset.use}."
    output, settings = parse(options, f"train {name}", arguments[1:])
    from unshade.train.loop import train

    progress = train(output, settings)
    print(
        f"Trained for {progress.step} steps in {progress.seconds / 60:.1f} minutes. "
        f"Use it with {settings.use} {output}"
    )
    return 0
