"""Keeps other sites out: any page can send requests to loopback, or rebind its name to it."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def only_our_page(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        allowed = scope["type"] == "lifespan" or _is_allowed(Headers(scope=scope), scope["path"])
        refusal = JSONResponse({"detail": "The studio answers only its own page."}, 403)
        await (app if allowed else refusal)(scope, receive, send_with_headers)

    return guarded


def _is_allowed(headers: Headers, path: str) -> bool:
    host = headers.get("host", "")
    return (
        bool(LOOPBACK_HOST.fullmatch(host))
        and headers.get("origin") in (None, f"http://{host}")
        and (path == "/" or headers.get("sec-fetch-site") in (None, "none", "same-origin"))
    )
