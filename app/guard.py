"""Keeps other sites and strangers out of the app, and the page away from other sites."""

import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from .access import Access, is_forwarded, may_watch

# Gradio and both viewers build code and styles at run time, hence the "unsafe" sources. None names a host.
POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'self'; form-action 'self'; base-uri 'self'; object-src 'none'"
)
OPEN_THE_ADDRESS = "Open the address that it printed when it started."


class Guard:
    """Around every route, websocket and file. What passes has its role in `scope["role"]`."""

    def __init__(self, app: ASGIApp, host: str, access: Access) -> None:
        self._app, self._access = app, access
        self._names = {"localhost", host.lower(), socket.gethostname().lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", POLICY)
                headers["Cross-Origin-Resource-Policy"] = "same-origin"
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer is None:
            await self._app(scope, receive, send_with_policy)
        else:
            await (WebSocketClose() if scope["type"] == "websocket" else answer)(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """What is said in the app's place, if anything."""
        access, path, method = self._access, request.scope["path"], request.scope.get("method", "GET")
        if access.token is None and is_forwarded(request):
            return PlainTextResponse(
                "Behind a proxy, start NavLens with --public-url, so that it asks for a token.", 403
            )
        if not self._is_from_our_page(request.headers, path):
            return PlainTextResponse(f"NavLens answers only its own page. {OPEN_THE_ADDRESS}", 403)
        role = request.scope["role"] = access.role(request)
        if role is None:
            return PlainTextResponse(f"NavLens needs its token. {OPEN_THE_ADDRESS}", 401)
        if role == "watch" and not may_watch(method, path):
            return PlainTextResponse("This link is for watching only.", 403)
        if access.token and path == "/" and (token := request.query_params.get("token")):
            entry = RedirectResponse("./", 303)  # which takes the token out of the address bar
            is_secure = access.public_url.startswith("https")
            if role == "watch" and access.role_of(request.cookies.get(access.cookie, "")) == "full":
                return entry  # who tries their own link keeps their rights
            entry.set_cookie(
                access.cookie, token, path=f"{access.root_path}/", secure=is_secure, httponly=True
            )
            return entry
        return None

    def _is_from_our_page(self, headers: Headers, path: str) -> bool:
        host = headers.get("host", "")
        own_origin = headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        own_site = headers.get("sec-fetch-site") in (None, "none", "same-origin")
        link_to_page = path == "/" and headers.get("sec-fetch-dest") == "document"
        return self._is_our_name(host) and own_origin and (own_site or link_to_page)

    def _is_our_name(self, host: str) -> bool:
        """A site can point its own name at this machine, but it has no token and no numeric address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return bool(self._access.token) or name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
