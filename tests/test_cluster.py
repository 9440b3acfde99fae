import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import files_in
from PIL import Image

from unshade.cli.main import main

ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]


def test_ray_gives_one_processs_files_even_if_a_worker_dies(photo, example):
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("needs unshare and ip, from util-linux and iproute2")
    if subprocess.run([*ISOLATED, "true"], check=False).returncode:
        pytest.skip("this system allows no network namespace")
    Path("in").mkdir()
    for index in range(8):
        Image.open(example).rotate(10 * index).save(f"in/{index}.jpg")
    Path("in/broken.jpg").write_text("no photo")
    command = ["decompose", "in", "--format", "npz", "-o"]
    script = [sys.executable, Path(__file__).with_name("ray_job.py"), *command, "spread"]
    result = subprocess.run(
        [*ISOLATED, "sh", "-c", 'ip link set lo up && "$@"', "sh", *script],
        env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0"},
        capture_output=True,
        text=True,
        timeout=240,
        check=True,
    )
    assert "killed=True status=1" in result.stdout, result.stderr
    assert "broken.jpg: not an image" in result.stderr
    main([*command, "alone"])
    assert files_in(Path("spread")) == files_in(Path("alone")) == [f"{i}.npz" for i in range(8)]
    for name in files_in(Path("alone")):
        assert Path("spread", name).read_bytes() == Path("alone", name).read_bytes()
