"""`unshade synth`"""

from pathlib import Path

from unshade.cli.parsing import Output, parse
from unshade.synth.settings import SynthSettings


def synth(
    output: Output,
    settings: SynthSettings,
    examples: Path | None = None,
    textures: tuple[Path, ...] = (),
    pictures: tuple[Path, ...] = (),
) -> int:
    """Render scenes to train on. Run it again to go on after a stop.

    Args:
        output: The folder for the views.
        examples: Also write each view as a finished photo with labels, in this folder.
        textures: Folders of base-colour textures for those photos.
        pictures: Folders of pictures for their walls and windows.
    """
    from unshade.synth.examples import write_examples
    from unshade.synth.run import synthesise

    synthesise(output, settings)
    if examples:
        write_examples(output, examples, textures, pictures, settings.seed)
    print(f"{settings.scenes * settings.views} views are in {output}")
    return 0


def run(arguments: list[str]) -> int:
    return parse(synth, "synth", arguments)
