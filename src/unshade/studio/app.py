"""The studio's routes. Rendering goes through the same `render` as the library and commands."""

import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp

from unshade.core.errors import UnshadeError, explain
from unshade.edit import Recipe, Scene, render, select
from unshade.edit.images import Artwork, Mask
from unshade.io.sheet import panel
from unshade.studio import previews, uploads
from unshade.studio.guard import only_our_page
from unshade.studio.workspace import FIRST_PHOTO, Evicted, Workspace

UPLOADED = "upload:"  # what a recipe from the page has in place of an embedded image
Pixels = Annotated[int, Query(ge=1000, le=12_000_000)]


def create_app(workspace: Workspace) -> ASGIApp:
    app = FastAPI(openapi_url=None)  # its docs pages would load scripts from outside

    def uploaded(reference: str) -> Mask | Artwork:
        if not reference.startswith(UPLOADED):
            raise UnshadeError("the studio opens no files by name; upload the image")
        return workspace.images[reference.removeprefix(UPLOADED)]

    async def recipe_in(request: Request) -> Recipe:
        return Recipe.parse(
            await uploads.read_body(request, uploads.LARGEST_REQUEST), resolve=uploaded
        )

    async def scene_in(photo: str) -> Scene:
        return workspace.scene(photo)

    Edit = Annotated[Recipe, Depends(recipe_in)]
    Photo = Annotated[Scene, Depends(scene_in)]

    def described(key: str) -> dict[str, Any]:
        height, width = workspace.scene(key).layers.image.shape[:2]
        return {"key": key, "width": width, "height": height}

    @app.get("/api/start")
    def start() -> dict[str, Any]:
        return (
            described(FIRST_PHOTO) | {"name": _printable(workspace.first_name)}
            if workspace.first_name
            else {}
        )

    @app.post("/api/photos")
    async def add_photo(request: Request) -> dict[str, Any]:
        return described(
            await uploads.with_file(
                request, lambda path: workspace.photos.add(path, workspace.read_scene)
            )
        )

    @app.post("/api/images/{kind}")
    async def add_image(request: Request, kind: Literal["mask", "picture"]) -> dict[str, Any]:
        read = Mask.read if kind == "mask" else Artwork.read
        key = await uploads.with_file(request, lambda path: workspace.images.add(path, read, kind))
        image = workspace.images[key]
        facts = (
            {"empty": not image.values.any()}
            if isinstance(image, Mask)
            else {"aspect": image.aspect}
        )
        return {"reference": UPLOADED + key, **facts}

    @app.get("/api/images/{reference}")
    def image_preview(reference: str) -> Response:
        return previews.preview(uploaded(reference))

    @app.get("/api/photos/{photo}/layers/{name}")
    def layer(
        scene: Photo, name: Literal["albedo", "shading", "normals"], pixels: Pixels
    ) -> Response:
        layers = scene.within(pixels)
        height, width = layers.image.shape[:2]
        return previews.jpeg(
            panel(name, getattr(layers, name), (height, width), layers.alpha, layers.origin.white)
        )

    @app.post("/api/photos/{photo}/render")
    def frame(scene: Photo, recipe: Edit, pixels: Pixels) -> Response:
        edited = render(scene, recipe, pixels)
        return previews.jpeg(edited.srgb(), edited.alpha)

    @app.get("/api/photos/{photo}/selection")
    def selection(scene: Photo, x: float, y: float, tolerance: float, curved: bool) -> Response:
        return previews.stencil(select(scene, (x, y), tolerance, curved, previews.MASK_PIXELS))

    @app.post("/api/photos/{photo}/export/picture.{kind}")
    def export_picture(
        scene: Photo, recipe: Edit, kind: Literal["png", "jpg", "tif", "exr"]
    ) -> Response:
        return _download(kind, render(scene, recipe).save)

    @app.post("/api/photos/{photo}/export/layers.{kind}")
    def export_layers(scene: Photo, kind: Literal["zip", "exr", "psd", "npz"]) -> Response:
        def zipped(path: Path) -> None:
            with zipfile.ZipFile(path, "w") as archive:
                for file in scene.layers.save(path.with_name("layers.png")):
                    archive.write(file, file.name)

        return _download(kind, zipped if kind == "zip" else scene.layers.save)

    @app.post("/api/recipe/export")
    def export_recipe(recipe: Edit) -> Response:
        return Response(recipe.to_json(), media_type="application/json")

    @app.post("/api/recipe/check")
    async def check_recipe(request: Request) -> Response:
        """A user's recipe file, with every default filled in."""
        text = await uploads.read_body(request, uploads.LARGEST_RECIPE)
        whole = await run_in_threadpool(lambda: Recipe.parse(text).to_json())
        return Response(whole, media_type="application/json")

    @app.exception_handler(UnshadeError)
    @app.exception_handler(OSError)
    def refuse(_: Request, error: UnshadeError | OSError) -> Response:
        return JSONResponse({"detail": _printable(explain(error))}, 400)

    @app.exception_handler(Evicted)
    def ask_again(_: Request, error: Evicted) -> Response:
        return JSONResponse({"detail": "More is open than the studio can hold at once."}, 410)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return only_our_page(app)


def _download(suffix: str, write: Callable[[Path], object]) -> Response:
    folder = tempfile.TemporaryDirectory()  # also removed when collected, should the write fail
    path = Path(folder.name, f"export.{suffix}")
    try:
        write(path)
    except UnshadeError as error:
        raise UnshadeError(str(error).replace(f"{path}: ", "")) from error
    return FileResponse(path, background=BackgroundTask(folder.cleanup))


def _printable(text: str) -> str:  # a file's name may hold bytes that are no character
    return text.encode(errors="replace").decode()
