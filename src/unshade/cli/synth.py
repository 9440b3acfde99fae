"""`unshade synth`"""

from pathlib import Path

from unshade.cli.parsing import Output, parse
from unshade.core.errors import UnshadeError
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
    if (textures or pictures) and not examples:
        raise UnshadeError(
            "--textures and --pictures need --examples; views are dressed in training"
        )
    from unshade.datasets.textures import TextureAtlas
    from unshade.synth.examples import write_examples
    from unshade.synth.run import synthesise

    atlas = TextureAtlas(textures, pictures) if examples else None
    synthesise(output, settings)
    if examples and atlas:
        write_examples(output, examples, atlas, settings)
    print(f"{settings.scenes * settings.views} views are in {output}")
    return 0


def run(arguments: list[str]) -> int:
    return parse(synth, "synth", arguments)
