"""Times each edit through the library and the command line, and drags in the studio.

python benchmarks/editing.py PHOTO TEXTURE

The photo should have its floor at the bottom middle. The studio's part needs Chromium.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import tyro
from playwright.sync_api import Page, sync_playwright
from timing import command, jpeg_at, print_row, seconds

import unshade
from unshade import edit

SIZES = ((1024, 768), (6000, 4000))
FLOOR = (0.5, 0.9)
QUAD = [(0.3, 0.1), (0.7, 0.15), (0.7, 0.5), (0.3, 0.55)]
DRAG_SECONDS = 3
COUNT_FRAMES = """
const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (picture, ...rest) {
  if (this.canvas.id === "frame") window.drawn?.push(picture.width * picture.height);
  return draw.call(this, picture, ...rest);
};
"""


def edits(layers: unshade.Decomposition, texture: Path) -> dict[str, unshade.Recipe]:
    floor = unshade.select(layers, FLOOR, tolerance=1)
    lamps = [edit.PointLight(position=(0.3, 0.3)), edit.SpotLight(position=(0, 0), target=FLOOR)]
    steps = {
        "Distant light": edit.Relight(
            lights=[edit.DirectionalLight(direction=(1, 1, 1))], original=0.6
        ),
        "Lamp and spot": edit.Relight(lights=lamps, original=0.6),
        "Exposure": edit.Exposure(stops=-1),
        "Recolour": edit.Recolor(mask=floor, color="#789"),
        "Retexture": edit.Retexture(mask=floor, texture=texture),
        "Insert": edit.Insert(image=texture, corners=QUAD),
    }
    return {name: unshade.Recipe(steps=[step]) for name, step in steps.items()}


def time_edits(path: Path, texture: Path, repeats: int) -> dict[str, str]:
    layers, recipe_file = unshade.decompose(path), path.with_suffix(".json")
    cells = {"Select": f"{seconds(partial(unshade.select, layers, FLOOR), repeats):.2f}"}
    for name, recipe in edits(layers, texture).items():
        recipe.save(recipe_file)
        library = seconds(partial(unshade.render, layers, recipe), repeats)
        whole = seconds(
            partial(command, "edit", path, recipe_file, "-o", path.with_name("out.jpg")), 1
        )
        cells[name] = f"{library:.2f} ({whole:.1f})"
    return cells


def drag(page: Page, handle: str) -> str:
    page.wait_for_selector("#frame[aria-busy=false]")
    page.get_by_role("button", name=handle, exact=True).hover()
    page.mouse.down()
    # From inside the page, at a mouse's rate: Playwright's own moves each wait for a repaint.
    script = """async ([name, seconds]) => {
        const handle = document.querySelector(`[aria-label="${name}"]`);
        const { x, y } = handle.getBoundingClientRect();
        window.drawn = [];
        const move = setInterval(() => {
            const turn = performance.now() / 300;
            const at = { clientX: x + 30 * Math.cos(turn), clientY: y + 30 * Math.sin(turn) };
            handle.dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, ...at }));
        }, 16);
        await new Promise((done) => setTimeout(done, 1000 * seconds));
        clearInterval(move);
        return window.drawn;
    }"""
    drawn = page.evaluate(script, [handle, DRAG_SECONDS])
    page.mouse.up()
    released = time.perf_counter()
    page.wait_for_selector("#frame[aria-busy=false]")
    sharp = time.perf_counter() - released
    rate, size = len(drawn) / DRAG_SECONDS, drawn[-1] / 1e6
    return f"{rate:.0f} a second at {size:.2f} MP; sharp in {sharp:.1f} s"


def time_studio(path: Path, texture: Path) -> dict[str, str]:
    start = [sys.executable, "-m", "unshade", "studio", path, "--no-browser"]
    with (
        subprocess.Popen(start, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as p,
    ):
        try:
            address = next(word for word in server.stdout.readline().split() if "://" in word)
            browser = p.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.add_init_script(COUNT_FRAMES)
            page.goto(address)

            def add(step: str, picture: bool = False) -> None:
                page.locator("#add").get_by_role("button", name=step, exact=True).click()
                if picture:
                    with page.expect_file_chooser() as chooser:
                        page.locator(".well").click()
                    chooser.value.set_files(texture)
                    page.wait_for_selector(".well img")

            add("Light")
            cells = {"Dragging a light": drag(page, "Distant light")}
            add("Texture", picture=True)
            box = page.locator("#picture").bounding_box()
            page.mouse.click(
                box["x"] + FLOOR[0] * box["width"], box["y"] + FLOOR[1] * box["height"]
            )
            page.wait_for_selector(".hint.next", state="detached")
            add("Poster", picture=True)
            return cells | {
                "Dragging a poster, with that light and a new floor": drag(page, "Top left corner")
            }
        finally:
            server.terminate()


def main(photo: Path, texture: Path, /, repeats: int = 3) -> None:
    """Prints seconds in the library, and in brackets from photo to JPEG on the command line."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [jpeg_at(photo, size, folder) for size in SIZES]
        columns = [
            time_edits(path, texture, repeats) | time_studio(path, texture) for path in paths
        ]
    print_row("Edit", *(f"{width} x {height}" for width, height in SIZES), heading=True)
    for name in columns[0]:
        print_row(name, *(column[name] for column in columns))


if __name__ == "__main__":
    tyro.cli(main)
