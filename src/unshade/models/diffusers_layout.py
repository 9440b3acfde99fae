"""Models in diffusers' layout, a folder for each part: Marigold, and a ControlNet's frozen base."""

import copy
import os
import shutil
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from torch import nn

from unshade.core.errors import UnshadeError
from unshade.io.atomic import atomic_paths
from unshade.models.released import NOTE, note_text

BASE_FILES = ("unet/*", "vae/*", "scheduler/*", "text_encoder/*", "tokenizer/*", NOTE)
NETWORKS = {  # by name, because sampling needs no text encoder and transformers is slow to import
    "unet": "diffusers:UNet2DConditionModel",
    "vae": "diffusers:AutoencoderKL",
    "text_encoder": "transformers:CLIPTextModel",
}


def pretrained(kind: Any, source: str, **options: Any) -> Any:
    """A diffusers or transformers object, from the hub or a folder."""
    try:
        return kind.from_pretrained(source, **options)
    except Exception as error:  # the hub lets its transport's own errors through
        part, cause = options.get("subfolder", "model"), str(error).partition("\n")[0]
        fault = f"its {part} could not be loaded"
        if not os.path.isdir(source):
            fault = f"no such folder, and {fault} from huggingface.co"
        raise UnshadeError(f"{source}: {fault} ({cause})") from error


def pretrained_network(source: str, part: str, **options: Any) -> Any:
    """Whole: of a missing tensor, the libraries only warn."""
    kind = resolve_name(NETWORKS[part])
    network, report = pretrained(kind, source, subfolder=part, output_loading_info=True, **options)
    if missing := report["missing_keys"]:
        raise UnshadeError(f"{source}: its {part} lacks the tensor {min(missing)}")
    return network


def save_base(parts: dict[str, Any], folder: Path, runs: list[dict[str, Any]]) -> None:
    """In half precision."""
    with TemporaryDirectory() as scratch:  # because save_pretrained writes in place
        for name, part in parts.items():
            saved: Any = copy.deepcopy(part).half() if isinstance(part, nn.Module) else part
            # diffusers notes where it read a part from, which would publish the trainer's paths.
            if "_name_or_path" in getattr(saved, "_internal_dict", ()):
                saved.register_to_config(_name_or_path="")
            saved.save_pretrained(Path(scratch, name))
        Path(scratch, NOTE).write_text(note_text({"runs": runs}))
        copy_base(Path(scratch), folder)


def copy_base(source: Path, target: Path) -> None:
    files = [file for pattern in BASE_FILES for file in source.glob(pattern) if file.is_file()]
    with atomic_paths([target / file.relative_to(source) for file in files]) as partials:
        for file, partial in zip(files, partials, strict=True):
            shutil.copyfile(file, partial)
