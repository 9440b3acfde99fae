"""Starts the studio on a loopback port."""

import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn

from unshade.core.errors import UnshadeError
from unshade.io.spaces import Space
from unshade.models.registry import Choice
from unshade.studio.app import create_app
from unshade.studio.workspace import Workspace

LOOPBACK = "127.0.0.1"


def serve(
    photo: Path | None, model: Choice, space: Space | None, port: int, open_browser: bool
) -> None:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise UnshadeError(f"--port {port}: cannot listen there; choose another") from error
    with listener:
        workspace = Workspace(model, space, photo)
        # Connections inherit this. Without it, each draft would wait 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"The studio is at {address} (Ctrl-C stops it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            create_app(workspace), log_level="warning", timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])
