"""Drags in the studio's page, in Chromium."""

import shutil
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from timing import print_row

from suite.bench import Bench, table
from suite.edits import FLOOR
from suite.studio import serving

COUNT_FRAMES = """
const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (picture, ...rest) {
  if (this.canvas.id === "frame") window.drawn?.push(picture.width * picture.height);
  return draw.call(this, picture, ...rest);
};
"""


def drag(page: Page, handle: str, seconds: float) -> str:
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
    drawn = page.evaluate(script, [handle, seconds])
    page.mouse.up()
    released = time.perf_counter()
    page.wait_for_selector("#frame[aria-busy=false]")
    sharp = time.perf_counter() - released
    rate, size = len(drawn) / seconds, drawn[-1] / 1e6
    return f"{rate:.0f} a second at {size:.2f} MP; sharp in {sharp:.1f} s"


def drags(photo: Path, texture: Path, seconds: float) -> tuple[str, str]:
    with serving(photo) as (address, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(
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
        light = drag(page, "Distant light", seconds)
        add("Texture", picture=True)
        box = page.locator("#picture").bounding_box()
        page.mouse.click(box["x"] + FLOOR[0] * box["width"], box["y"] + FLOOR[1] * box["height"])
        page.wait_for_selector(".hint.next", state="detached")
        add("Poster", picture=True)
        return light, drag(page, "Top left corner", seconds)


def run(bench: Bench) -> None:
    plan = bench.plan
    note = f"Frames drawn in {plan.drag_seconds} s by headless Chromium, on the server's cores."
    table("Dragging", note, "Photo", "A light", "A poster, with that light and a new floor")
    for size in plan.sizes if plan.complete else [plan.large]:
        print_row(size.megapixels, *drags(bench.photo(size), bench.texture(), plan.drag_seconds))
