"""One port for the page, both viewers and their streams."""

import asyncio
import errno
import gc
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import gradio as gr
import uvicorn
from fastapi import FastAPI, HTTPException, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from ..recordings.errors import NavLensError
from ..viewers.rerun_files import MEDIA_TYPES, VERSION, viewer_files
from .access import Access, is_local
from .channel import converse
from .encoders import Encoders
from .gradio_gate import GradioGate
from .guard import Guard
from .inlets import inlets
from .library import MAX_UPLOAD_MB, Library
from .page import FOLDER, Page, appearance
from .run_routes import run_routes
from .screen import Screen
from .sharing import sharing
from .visit import Visit

if TYPE_CHECKING:  # the page and its first still need no Viser
    import viser

    from .relay import ViserRelay

DEFAULT_PORTS = range(7860, 7960)


def serve(library: Library, host: str, port: int | None, open_browser: bool, public_url: str = "") -> None:
    """Run the app until it is interrupted. Without a port it takes the first free one from 7860."""
    access = Access.of(host, public_url)
    with listen(host, port) as listener:
        app = Guard(create_app(library, access), host, access)
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        shared = access.public_url or url.replace(name, socket.gethostname()) * (name != host) or url
        url = f"{access.public_url or url}/?token={access.token}" if access.token else url
        print(f"NavLens is at {url} (Ctrl+C stops it)", flush=True)
        if access.token:
            print(f"For others to watch: {shared}/?token={access.watch_token}", flush=True)
        if open_browser:
            # For a text browser, or one named in $BROWSER, this call lasts until that browser is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        gc.freeze()
        gc.enable()
        config = uvicorn.Config(
            app, log_level="warning", timeout_graceful_shutdown=2, ws_per_message_deflate=False
        )
        uvicorn.Server(config).run([listener])


def listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in DEFAULT_PORTS if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except (OSError, OverflowError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise NavLensError(
                    f"Cannot listen on {host}, port {candidate}: {error}. Choose another --host or --port."
                ) from error
    raise NavLensError(
        f"Port {port or DEFAULT_PORTS[0]} is in use. Stop what holds it, or choose another with --port."
    )


def create_app(library: Library, access: Access) -> FastAPI:
    screens: dict[str, Screen] = {}
    encoders = Encoders()

    def attach(visit_id: str, client: viser.ClientHandle) -> None:
        from ..viewers.viser_view import ViserView

        if screen := screens.get(visit_id):
            screen.viser = ViserView(client, screen.select)

    def leave(visit_id: str) -> None:
        if screen := screens.pop(visit_id, None):
            screen.visit.close()
            screen.close()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if not library.paths:  # who comes to look at results needs no model, until they turn to Live
            encoders.fetch()
        yield
        for visit_id in list(screens):
            leave(visit_id)
        if robot := library.sources.robot:
            robot.finish()
        if relay.cache_info().currsize:
            relay().stop()

    @cache  # only the event loop calls it, so there is never a second one
    def relay() -> ViserRelay:
        from .relay import ViserRelay

        return ViserRelay(attach)

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.screens = screens
    app.add_middleware(GradioGate)
    app.mount("/page", StaticFiles(directory=FOLDER))
    app.include_router(run_routes(library, screens))
    app.include_router(inlets(library, screens))
    app.include_router(sharing(screens, access))
    for refusal in (NavLensError, OSError):
        app.add_exception_handler(refusal, lambda _, error: PlainTextResponse(str(error), 400))

    @app.get(f"/rerun/{VERSION}/{{name}}")
    def rerun_file(name: str) -> Response:
        if name not in MEDIA_TYPES:
            raise HTTPException(404)
        forever = {"Cache-Control": "max-age=31536000, immutable"}
        return Response(viewer_files()[name], media_type=MEDIA_TYPES[name], headers=forever)

    @app.get("/visit/{visit_id}/{recording_id}/{index}.jpg")
    def past_frame(visit_id: str, recording_id: str, index: int) -> Response:
        shown = screens[visit_id].shown if visit_id in screens else None
        is_there = shown and shown.id == recording_id and 0 <= index < len(shown.track)
        jpeg = shown.track.recording.jpeg(index) if shown and is_there else None
        if jpeg is None:  # such as of the recording before, which a page that lags may still ask for
            return Response(status_code=204)
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

    @app.get("/viser/{visit_id}/")
    def viser_page() -> FileResponse:
        return FileResponse(str(files("viser") / "client" / "build" / "index.html"))

    @app.websocket("/viser/{visit_id}")
    async def viser_stream(browser: WebSocket, visit_id: str) -> None:
        await (relay().relay(browser, visit_id) if visit_id in screens else browser.close())

    @app.websocket("/visit/{visit_id}")
    async def workbench_stream(browser: WebSocket, visit_id: str) -> None:
        """A tab's state lives exactly as long as this connection."""
        if visit_id in screens:
            return await browser.close()
        rights = is_local(browser), browser.scope["role"] == "full"
        screens[visit_id] = Screen(await asyncio.to_thread(Visit, library, encoders, *rights))
        try:
            await browser.accept()
            await converse(browser, screens[visit_id])
        except* WebSocketDisconnect:
            pass
        finally:
            await asyncio.to_thread(leave, visit_id)

    page = Page(screens, library)
    return gr.mount_gradio_app(
        app,
        page.blocks,
        "/",
        root_path=access.root_path,
        ssr_mode=False,
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        mcp_server=False,
        max_file_size=f"{MAX_UPLOAD_MB}mb",
        **appearance(),
    )
