"""The studio from end to end, in Chromium."""

import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from unshade.cli.main import main

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "unshade", "studio", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield next(word for word in server.stdout.readline().split() if word.startswith("http"))
        server.terminate()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, address, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", faults.append)
    page.on(
        "request", lambda r: r.url.removeprefix("blob:").startswith(address) or faults.append(r.url)
    )
    page.goto(address)
    choose(page, "Choose a photo", example)
    yield page
    page.close()
    assert not faults


def settle(page):
    expect(page.locator("#progress")).to_be_hidden(timeout=30_000)
    expect(page.locator("#frame")).to_have_attribute("aria-busy", "false", timeout=30_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()
    settle(page)


def choose(page, name, file):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=name).click()
    chooser.value.set_files(file)
    settle(page)


def at(page, x, y):
    box = page.locator("#picture").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=8)
    page.mouse.up()
    settle(page)


def drag_handle(page, name, x, y):
    box = page.get_by_role("button", name=name, exact=True).bounding_box()
    drag(page, (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2), at(page, x, y))


def frame(page):
    settle(page)
    return page.evaluate("document.querySelector('#frame').toDataURL()")


def export(page, name):
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    download.value.save_as(download.value.suggested_filename)
    settle(page)
    return download.value.suggested_filename


def test_a_whole_job_exports_a_recipe_that_gives_the_same_picture(page, example, rng):
    Image.fromarray(rng.integers(256, size=(16, 16, 3), dtype=np.uint8)).save("tile.jpg")
    frames = [frame(page)]
    press(page, "Texture")
    choose(page, "Choose or drop", "tile.jpg")
    page.mouse.click(*at(page, 0.5, 0.95))
    frames.append(frame(page))
    press(page, "Paint")
    page.keyboard.press("b")
    drag(page, at(page, 0.1, 0.1), at(page, 0.4, 0.2))
    frames.append(frame(page))
    press(page, "Poster")
    choose(page, "Choose or drop", "tile.jpg")
    drag_handle(page, "Top right corner", 0.8, 0.1)
    frames.append(frame(page))
    press(page, "Light")
    press(page, "+ Spot")
    frames.append(frame(page))
    drag_handle(page, "Distant light", 0.9, 0.4)
    frames.append(frame(page))
    assert len(set(frames)) == len(frames)
    expect(page.locator("#error")).to_be_hidden()

    picture, recipe = export(page, "PNG"), export(page, "JSON")
    assert main(["edit", str(example), recipe, "-o", "again.png"]) == 0
    np.testing.assert_array_equal(Image.open("again.png"), Image.open(picture))
    choose(page, "Open", example)
    assert frame(page) == frames[0]
    choose(page, "Open", recipe)
    assert frame(page) == frames[-1]


def test_undo_and_redo_step_through_brush_strokes(page):
    frames = [frame(page)]
    press(page, "Paint")
    page.keyboard.press("b")
    for y in (0.2, 0.6):
        drag(page, at(page, 0.1, y), at(page, 0.5, y))
        frames.append(frame(page))
    for key, expected in (("z", 1), ("z", 0), ("Shift+z", 1), ("Shift+z", 2), ("z", 1)):
        page.keyboard.press(f"Control+{key}")
        assert frame(page) == frames[expected]
    drag(page, at(page, 0.1, 0.6), at(page, 0.5, 0.6))  # over the restored mask, not the undone one
    assert frame(page) == frames[2]
    expect(page.get_by_role("button", name="Redo")).to_be_disabled()


def test_a_drag_gets_drafts_and_then_a_sharp_frame(page):
    press(page, "Light")
    sizes = []
    page.on("request", lambda r: "/render" in r.url and sizes.append(int(r.url.split("=")[1])))
    drag_handle(page, "Distant light", 0.8, 0.8)
    assert max(sizes[:-1]) < 400_000 < sizes[-1]


def test_layers_and_the_comparison_show_other_pictures(page):
    def screen():
        settle(page)
        return np.asarray(Image.open(io.BytesIO(page.locator("#picture").screenshot())))

    before = screen()
    press(page, "Unlight")
    after, third = screen(), before.shape[1] // 3
    page.keyboard.press("c")
    np.testing.assert_array_equal(screen()[:, :third], before[:, :third])
    np.testing.assert_array_equal(screen()[:, -third:], after[:, -third:])
    assert (before != after).mean() > 0.5
    assert len({page.keyboard.press(key) or frame(page) for key in "234"}) == 3


def test_names_are_shown_as_text_and_a_bad_file_loses_nothing(page, example):
    name, before = "<img src=x onerror=alert(1)>.jpg", frame(page)
    choose(page, "Open", {"name": name, "mimeType": "image/jpeg", "buffer": b"no photo"})
    expect(page.locator("#error span")).to_have_text(f"{name}: not an image in a supported format")
    assert frame(page) == before
    choose(
        page, "Open", {"name": name, "mimeType": "image/jpeg", "buffer": Path(example).read_bytes()}
    )
    expect(page.locator("#name")).to_have_text(name)


def test_a_dropped_photo_opens(page, pixels):
    Image.fromarray(pixels).save(data := io.BytesIO(), "PNG")
    script = """(bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.png"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(script, list(data.getvalue()))
    expect(page.locator("#size")).to_have_text("96 × 64")  # noqa: RUF001
