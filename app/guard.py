"""Keeps other sites out of the app, and the page away from other sites."""

import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Gradio and both viewers build code and styles at run time, hence the "unsafe" sources. None names a host.
POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'self'; form-action 'self'; base-uri 'self'; object-src 'none'"
)


def is_local(connection: HTTPConnection) -> bool:
    """Whether a browser is on this machine, or comes through `ssh -L`, and not through a proxy."""
    names = connection.client and connection.client.host, connection.url.hostname
    is_forwarded = any(
        name.startswith(("x-forwarded", "forwarded", "x-real-ip")) for name in connection.headers
    )
    return all(name in ("localhost", "127.0.0.1", "::1") for name in names) and not is_forwarded


class Guard:
    """Refuses requests that another site's page makes, or that reach us under another site's name."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app = app
        self._names = {"localhost", host.lower(), socket.gethostname().lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", POLICY)
                headers["Cross-Origin-Resource-Policy"] = "same-origin"
            await send(message)

        if scope["type"] == "lifespan" or self._allows(Headers(scope=scope), scope["path"]):
            await self._app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = "NavLens answers only its own page. Open the address that it printed when it started."
            await PlainTextResponse(refusal, 403)(scope, receive, send)

    def _allows(self, headers: Headers, path: str) -> bool:
        host = headers.get("host", "")
        own_origin = headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        own_site = headers.get("sec-fetch-site") in (None, "none", "same-origin")
        link_to_page = path == "/" and headers.get("sec-fetch-dest") == "document"
        return self._is_our_name(host) and own_origin and (own_site or link_to_page)

    def _is_our_name(self, host: str) -> bool:
        """A site can point its own name at this machine, but it cannot pose as a numeric address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
