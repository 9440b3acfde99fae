import asyncio
import io
import json
import socket
import zipfile

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from test_edit import QUAD

import unshade
from unshade.cli.main import main
from unshade.studio import uploads
from unshade.studio.app import create_app
from unshade.studio.workspace import Workspace

HOME = "http://127.0.0.1:8000"


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def client(workspace):
    return TestClient(create_app(workspace), base_url=HOME)


def png(pixels):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def send(client, pixels):
    return f"/api/photos/{client.post('/api/photos', content=png(pixels)).json()['key']}"


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example:8000"},
        {"host": "127.0.0.1.example"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_only_the_studios_own_page_is_answered(client, pixels, headers):
    assert client.get("/api/start", headers={"origin": HOME}).status_code == 200
    assert client.get("/api/start", headers=headers).status_code == 403
    assert client.post("/api/photos", content=png(pixels), headers=headers).status_code == 403


def test_the_page_may_load_nothing_from_outside(client):
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    assert client.get("/docs").status_code == client.get("/%2e%2e/app.py").status_code == 404


def test_a_recipe_from_the_page_cannot_name_a_file(client, pixels, example):
    recipe = {"steps": [{"type": "insert", "image": str(example), "corners": QUAD}]}
    for path in (
        f"{send(client, pixels)}/render?pixels=5000",
        "/api/recipe/export",
        "/api/recipe/check",
    ):
        response = client.post(path, json=recipe)
        assert response.status_code == 400
        assert "steps[0].image" in response.json()["detail"]


def test_uploads_are_limited_in_bytes_and_pixels(client, pixels, monkeypatch):
    data = png(pixels)
    with monkeypatch.context() as patch:
        patch.setattr(uploads, "LARGEST_FILE", len(data) - 1)
        for body in (data, iter([data[:50], data[50:]])):  # with and without a stated length
            assert client.post("/api/photos", content=body).status_code == 413
    monkeypatch.setattr("unshade.io.reader.MAX_PIXELS", 6000)
    arrays = io.BytesIO()
    np.savez_compressed(arrays, image=pixels)
    for body in (data, arrays.getvalue()):
        assert (
            client.post("/api/photos", content=body)
            .json()["detail"]
            .startswith("96 x 64 is outside")
        )


def test_the_cache_is_bounded_and_a_dropped_photo_can_be_sent_again(client, workspace, pixels):
    workspace.photos.budget = 1
    first, second = send(client, pixels), send(client, pixels[::-1])
    statuses = [client.get(f"{p}/layers/albedo?pixels=5000").status_code for p in (first, second)]
    assert statuses == [410, 200]
    assert send(client, pixels) == first
    assert client.get(f"{first}/layers/albedo?pixels=5000").status_code == 200


@pytest.mark.parametrize("kind", ["exr", "psd", "npz", "zip"])
def test_exported_layers_open_again(client, pixels, tmp_path, kind):
    data = client.post(f"{send(client, pixels)}/export/layers.{kind}").content
    if kind == "zip":
        zipfile.ZipFile(io.BytesIO(data)).extractall(tmp_path)
        albedo = unshade.load(tmp_path / "layers.png").albedo
        np.testing.assert_allclose(albedo, unshade.decompose(pixels).albedo, atol=1e-4)
        return
    key = client.post("/api/photos", content=data).json()["key"]
    picture = client.post(f"/api/photos/{key}/export/picture.png", content=json.dumps({}))
    np.testing.assert_array_equal(Image.open(io.BytesIO(picture.content)), pixels)


def test_a_tab_closed_during_an_upload_is_no_fault(workspace):
    request = {"type": "http", "method": "POST", "path": "/api/photos", "query_string": b""}
    request["headers"] = [(b"host", b"127.0.0.1")]

    async def hang_up():
        return {"type": "http.disconnect"}

    sent = asyncio.Queue()
    asyncio.run(create_app(workspace)(request, hang_up, sent.put))
    assert sent.get_nowait()["status"] == 400


def test_a_taken_port_is_reported_before_the_photo_is_opened(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["studio", str(tmp_path / "gone.jpg"), "--port", port, "--no-browser"]) == 1
    assert f"--port {port}: cannot listen" in capsys.readouterr().err
