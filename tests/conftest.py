import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from unshade.batch.journal import JOURNAL_NAME
from unshade.core.errors import UnshadeError

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def example():
    return ROOT / "examples" / "room.jpg"


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the reference data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def renderer():
    from unshade.synth import backend

    try:
        backend.start()
    except UnshadeError as error:
        pytest.skip(str(error))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def pixels(example):
    """A small 8-bit sRGB photo."""
    with Image.open(example) as image:
        return np.asarray(image.resize((96, 64)))


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A folder in the sample layout: patchwork balls under a side light."""
    from unshade.datasets.folders import write_sample
    from unshade.datasets.sample import Sample

    folder, rng = tmp_path_factory.mktemp("labelled"), np.random.default_rng(1)
    y, x = np.mgrid[0.7:-0.7:48j, -0.7:0.7:64j].astype(np.float32)
    normals = np.stack([x, y, np.sqrt(1 - x * x - y * y)], -1)
    for index in range(4):
        albedo = np.kron(rng.uniform(0.1, 0.9, (3, 4, 3)), np.ones((16, 16, 1)))
        shading = np.repeat(0.15 + 0.8 * (normals @ [0.6, 0.3, 0.74]).clip(0)[..., None], 3, 2)
        mask = np.ones((48, 64))
        mask[:6, : 8 * index] = 0
        write_sample(
            Sample(albedo * shading, albedo, shading, normals, mask), folder, f"ball{index}"
        )
    return folder


@pytest.fixture
def normals_only(labelled, tmp_path):
    folder = tmp_path / "normals"
    shutil.copytree(labelled, folder, ignore=shutil.ignore_patterns("*_albedo*", "*_shading*"))
    return folder


@pytest.fixture
def photo(pixels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name)
        return name

    return write


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != JOURNAL_NAME)
    return sorted(path.relative_to(folder).as_posix() for path in files)


@pytest.fixture(scope="session")
def narrow_base(tmp_path_factory):
    from narrow_models import narrow_parts

    folder = tmp_path_factory.mktemp("base")
    for name, part in narrow_parts().items():
        part.save_pretrained(folder / name)
    return str(folder)


@pytest.fixture
def own_precision():
    """Accelerate settles one precision for a whole process."""
    from accelerate.state import AcceleratorState

    AcceleratorState._reset_state()
    yield
    AcceleratorState._reset_state()


def with_hub(load, *arguments, **options):
    try:
        return load(*arguments, **options)
    except UnshadeError as error:
        if "huggingface.co" not in str(error):
            raise
        pytest.skip(str(error))
