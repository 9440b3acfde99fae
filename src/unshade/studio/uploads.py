"""Request bodies, up to a limit. The page sends content only: never a path or a URL."""

import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from unshade.core.errors import UnshadeError

LARGEST_FILE, LARGEST_RECIPE, LARGEST_REQUEST = 2**31, 2**28, 2**20
# Layer files are told apart by suffix, and the upload has no name.
SUFFIXES = {b"PK\3\4": ".npz", b"v/1\1": ".exr", b"8BPS": ".psd"}


async def read_body(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request, limit)])


async def with_file[Result](request: Request, use: Callable[[Path], Result]) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        with path.open("w+b") as file:
            async for chunk in _chunks(request, LARGEST_FILE):
                file.write(chunk)
            file.seek(0)
            suffix = SUFFIXES.get(file.read(4), "")
        path = path.rename(path.with_suffix(suffix))
        try:
            return await run_in_threadpool(use, path)
        except UnshadeError as error:  # the page knows the file by its real name
            raise UnshadeError(str(error).replace(f"{path}: ", "")) from error


async def _chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    too_large = HTTPException(413, f"larger than the studio's limit of {limit // 2**20} MB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    try:
        async for chunk in request.stream():
            if (limit := limit - len(chunk)) < 0:
                raise too_large
            yield chunk
    except ClientDisconnect as error:  # or a closed tab would print a traceback
        raise HTTPException(400, "the upload was cut off") from error
