"""The studio's requests, as its page makes them."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import timing
from timing import print_row, rounded

from suite.bench import Bench, table
from suite.edits import FLOOR, steps
from suite.plans import Size

DRAFT, SHARP = 230_000, 1_000_000  # pixels


@contextmanager
def serving(*photo: Path) -> Iterator[tuple[str, int]]:
    """The address and the process of a studio of our own."""
    start = [sys.executable, "-m", "unshade", "studio", *photo, "--no-browser", "--port", "0"]
    with subprocess.Popen(start, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield (
                next(word for word in server.stdout.readline().split() if "://" in word),
                server.pid,
            )
        finally:
            server.terminate()


def requests(bench: Bench, size: Size) -> dict[str, str]:
    with serving() as (address, process), closing(HTTPConnection(urlsplit(address).netloc)) as link:

        def ask(path: str, body: str | bytes | None = None) -> bytes:
            link.request("GET" if body is None else "POST", f"/api/{path}", body)
            answer = link.getresponse()
            start = answer.read(2**20)
            while answer.read(2**20):  # an export may be gigabytes
                pass
            if answer.status != 200:
                raise RuntimeError(f"{path}: {start.decode()}")
            return start

        ask("start")  # it has begun to serve
        times, names = {}, []
        for name, path, file, field in (
            ("Open the photo", "photos", bench.photo(size), "key"),
            ("Send a mask", "images/mask", bench.mask(size), "reference"),
            ("Send a texture", "images/picture", bench.texture(), "reference"),
        ):
            send = partial(ask, path, file.read_bytes())
            times[name] = timing.seconds(send, 1)  # the server remembers a file
            names.append(json.loads(send())[field])

        photo, every = f"photos/{names[0]}", steps(*names[1:])
        light = json.dumps({"steps": [every["Distant light"]]})
        three = json.dumps({"steps": [every[n] for n in ("Retexture", "Insert", "Distant light")]})
        point = f"x={FLOOR[0]}&y={FLOOR[1]}&tolerance=0.5&curved=false"
        for name, request in {
            "Show a layer": [f"{photo}/layers/albedo?pixels={SHARP}"],
            "Select": [f"{photo}/selection?{point}"],
            "Draft of a light": [f"{photo}/render?pixels={DRAFT}", light],
            "Draft of a light, a texture and a poster": [f"{photo}/render?pixels={DRAFT}", three],
            "Sharp frame of those": [f"{photo}/render?pixels={SHARP}", three],
            "Export them as JPEG": [f"{photo}/export/picture.jpg", three],
            "Export the recipe": ["recipe/export", three],
            "Export the layers as EXR": [f"{photo}/export/layers.exr", ""],
        }.items():
            times[name] = timing.settled(partial(ask, *request))
        cells = {name: f"{rounded(time)} s" for name, time in times.items()}
        return cells | {"The server's peak over all of these": f"{timing.peak(process):.1f} GiB"}


def run(bench: Bench) -> None:
    note = (
        f"Over HTTP, with a new server for each size. Drafts have up to {DRAFT:,} pixels, and "
        f"sharp frames {SHARP:,}. Files are sent once; the rest are timed as library calls are."
    )
    table("The studio", note, "Request", *(size.megapixels for size in bench.plan.sizes))
    columns = [requests(bench, size) for size in bench.plan.sizes]
    for name in columns[0]:
        print_row(name, *(column[name] for column in columns))
