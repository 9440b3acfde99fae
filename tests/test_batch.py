import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import files_in
from PIL import Image

import unshade
from unshade.batch import local, steps
from unshade.batch.journal import JOURNAL_NAME, Journal
from unshade.cli.main import main


@pytest.fixture
def decompose(capsys):
    """Runs the command, and returns its status, the files that it wrote and its complaints."""

    def run(*arguments, kind="npz", out="out"):
        status = main(["decompose", *arguments, "-o", out, "--format", kind])
        printed = capsys.readouterr()
        return status, printed.out.splitlines(), printed.err

    return run


def test_a_tree_is_mirrored_and_only_its_photos_are_taken(photo, decompose):
    for name in ("in/a.JPG", "in/день 1/b.png", "in/день 1/deep/b.webp", "in/.thumbs/c.png"):
        photo(name)
    Path("in/notes.txt").write_text("no photo")
    Path("in/._a.JPG").write_text("a Mac's resource fork")
    Path("in/день 1/loop").symlink_to("..")
    assert decompose("in")[0] == 0
    assert files_in(Path("out")) == ["a.npz", "день 1/b.npz", "день 1/deep/b.npz"]


def test_several_folders_keep_their_names_and_an_empty_one_is_named(photo, decompose):
    photo("x/a.jpg"), photo("y/a.jpg"), Path("z").mkdir()
    status, _, complaints = decompose("x", "y", "z", "x/a.jpg")
    assert (status, complaints) == (1, "unshade: z: holds no photos\n")
    assert files_in(Path("out")) == ["x/a.npz", "y/a.npz"]


def test_names_that_some_disks_confuse_get_outputs_that_none_does(photo, decompose):
    names = [photo(f"in/{name}") for name in ("é.png", "e\u0301.png", "É.PNG", "é.png.png")]
    if len(os.listdir("in")) < len(names):
        pytest.skip("this disk confuses them")
    status, written, _ = decompose("in")
    assert status == 0
    assert len({name.replace("e\u0301", "é").lower() for name in written}) == 4


@pytest.mark.parametrize("kind", ["png", "tiff", "exr", "psd"])
@pytest.mark.parametrize("out", ["in", "in/layers"])
def test_outputs_among_the_inputs_are_never_taken_for_photos(photo, decompose, kind, out):
    photo("in/a.jpg"), photo("in/wall_albedo.png")  # a user's own, though named like a layer
    status, written, _ = decompose("in", kind=kind, out=out)
    assert (status, len(written)) == (0, 10 if kind in ("png", "tiff") else 2)
    assert decompose("in", kind=kind, out=out)[:2] == (0, [])


def test_a_rerun_redoes_only_what_is_missing_damaged_or_out_of_date(photo, pixels, decompose):
    for name in "abcde":
        photo(f"in/{name}.png")
    decompose("in")
    before = Path("in/a.png").stat()
    Image.fromarray(pixels[::-1]).save("in/a.png")
    os.utime("in/a.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("out/b.npz").unlink()
    Path("out/c.npz").write_bytes(Path("out/c.npz").read_bytes()[:1000])
    Path("in/d.png").touch(), Path("out/e.npz").touch()
    assert decompose("in")[:2] == (0, ["out/a.npz", "out/b.npz", "out/c.npz"])
    assert len(decompose("in", "--linear")[1]) == 5
    assert len(decompose("in", "--linear")[1]) == 0
    assert len(decompose("in", "--linear", "--overwrite")[1]) == 5


def test_a_moved_job_and_a_cut_off_journal_still_resume(photo, decompose):
    photo("in/a.png"), photo("in/b.png")
    decompose("in")
    shutil.move("in", "moved"), shutil.copytree("out", "copy", copy_function=shutil.copy)
    journal = Path("copy", JOURNAL_NAME)
    journal.write_bytes(journal.read_bytes()[:-30])
    assert decompose("moved", out="copy")[:2] == (0, ["copy/b.npz"])
    assert decompose("moved", out="copy")[:2] == (0, [])


def test_a_later_run_keeps_another_photos_layers(photo, decompose):
    decompose(photo("x/a.png"))
    Image.new("RGB", (8, 8)).save(photo("y/a.png"))
    status, _, complaints = decompose("y/a.png")
    assert status == 1
    assert "out/a.npz was made from another photo" in complaints
    assert unshade.load("out/a.npz").image.shape == (64, 96, 3)


def test_a_failed_rerun_leaves_the_old_output_guarded(photo, decompose, monkeypatch):
    decompose(photo("a.png"), kind="psd")
    with monkeypatch.context() as failing:
        failing.setattr(local, "write_outputs", lambda *_: 1 / 0)
        assert decompose("a.png", "--linear", kind="psd")[0] == 1
    unshade.decompose(np.zeros((8, 8), np.uint8)).save("out/a.psd")
    assert "was changed after Unshade wrote it" in decompose("a.png", "--linear", kind="psd")[2]


@pytest.mark.parametrize("retouched", [False, True])
def test_a_killed_rerun_leaves_the_old_output_guarded(photo, decompose, monkeypatch, retouched):
    decompose(photo("a.png"))
    with monkeypatch.context() as killed:  # the names are claimed, and nothing more is recorded
        killed.setattr(Journal, "record", lambda self, job, entry, _: self.replacing(job, entry))
        decompose("a.png", "--linear")
    if retouched:
        unshade.decompose(np.zeros((8, 8), np.uint8)).save("out/a.npz")
    status, written, complaints = decompose("a.png", "--linear")
    assert (status, written) == ((1, []) if retouched else (0, ["out/a.npz"]))
    assert ("out/a.npz was changed" in complaints) == retouched


def test_a_rerun_that_failed_between_two_files_resumes(photo, decompose, monkeypatch):
    decompose(photo("a.png"), kind="png")
    with monkeypatch.context() as failing:
        failing.setattr(steps, "write_layer_sheet", lambda *_: 1 / 0)
        assert decompose("a.png", "--linear", kind="png")[0] == 1
    assert len(decompose("a.png", "--linear", kind="png")[1]) == 5


def test_a_retouched_output_is_kept(photo, decompose):
    decompose(photo("a.png"), kind="psd")
    unshade.decompose(np.zeros((8, 8), np.uint8)).save("out/a.psd")
    assert decompose("a.png", kind="psd")[:2] == (0, [])
    status, _, complaints = decompose("a.png", "--linear", kind="psd")
    assert status == 1
    assert "was changed after Unshade wrote it" in complaints
    assert unshade.load("out/a.psd").image.shape == (8, 8, 3)


def test_reading_and_writing_overlap_with_the_model(photo, decompose, monkeypatch):
    meeting = threading.Barrier(3, timeout=20)

    def meet_on(call_number, name):
        real, calls = getattr(local, name), []

        def wrapper(*arguments):
            calls.append(1)
            if len(calls) == call_number:
                meeting.wait()
            return real(*arguments)

        monkeypatch.setattr(local, name, wrapper)

    meet_on(1, "write_outputs"), meet_on(2, "decompose_photo"), meet_on(3, "read_photo")
    assert decompose(*(photo(f"{name}.png") for name in "abc"))[0] == 0


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_leaves_whole_files_and_resumes(photo, example, decompose, name):
    Path("in").mkdir()
    for index in range(6):
        Image.open(example).resize((1200, 900)).save(f"in/{index}.jpg")
    # A job in the background inherits an ignored Ctrl-C.
    script = "from signal import *; signal(SIGINT, default_int_handler); "
    script += "from unshade.cli.main import main; exit(main())"
    command = [sys.executable, "-c", script, "decompose", "in", "-o", "out", "--format", "npz"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        while run.poll() is None and not list(Path("out").glob(".*.partial")):
            time.sleep(0.001)
        run.send_signal(getattr(signal, name))
        assert run.stderr.read() == b""
    assert run.returncode == (130 if name == "SIGINT" else -9)
    finished = [unshade.load(path) for path in Path("out").glob("*.npz")]
    status, written, _ = decompose("in")
    assert status == 0
    assert 0 < len(written) <= 6 - len(finished) + 1
    assert files_in(Path("out")) == [f"{index}.npz" for index in range(6)]


def test_a_pattern_run_again_in_its_own_folder_takes_no_layer_for_a_photo(photo, decompose):
    photo("a.png"), photo("b.png")
    assert len(decompose("*.png", kind="png", out=".")[1]) == 10
    assert decompose("*.png", kind="png", out=".")[:2] == (0, [])
