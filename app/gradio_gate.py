"""Lets through only what the page needs of Gradio, whose other routes fetch any address they are given."""

import re
from typing import Any

from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PREFIX = "/gradio_api/"
MAX_EVENT_BYTES = 2**20
_NEEDED = re.compile(r"upload|upload_progress|heartbeat/\w+|app_id|info/?|startup-events")


class GradioGate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        _, is_gradio, route = scope.get("path", "").partition(PREFIX)
        if not is_gradio or _NEEDED.fullmatch(route):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        size = int(request.headers.get("content-length", 0))
        is_event = (
            route == "run/predict"
            and 0 < size <= MAX_EVENT_BYTES
            and "transfer-encoding" not in request.headers
        )
        if not (is_event and _is_harmless(body := await request.body())):
            return await PlainTextResponse("The page has no use for that.", 403)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, again, send)


def _is_harmless(body: bytes) -> bool:
    try:
        return not _names_an_address(from_json(body))
    except ValueError:
        return False


def _names_an_address(value: Any) -> bool:
    """Gradio downloads a file whose `path` is one, before any handler of ours runs."""
    if isinstance(value, dict):
        return "://" in str(value.get("path", "")) or _names_an_address([*value.values()])
    return isinstance(value, list) and any(map(_names_an_address, value))
