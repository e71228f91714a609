"""The app on a thread and its page in a real browser, for the benchmarks and the browser tests."""

# pyright: reportMissingImports=false

import shutil
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import uvicorn
from navlens.app.access import Access
from navlens.app.guard import Guard
from navlens.app.library import Library
from navlens.app.screen import Screen
from navlens.app.server import create_app, listen
from playwright.sync_api import Browser, Page, sync_playwright

PATIENCE_MS = 120_000
BOTH_VIEWERS = '#workbench[data-drawn-in="rerun viser"]'


@dataclass(frozen=True)
class App:
    url: str
    screens: dict[str, Screen]


@contextmanager
def running_app(library: Library | None = None, port: int = 0, access: Access | None = None) -> Iterator[App]:
    with listen("127.0.0.1", port) as listener:
        access = access or Access()
        app = create_app(library or Library([]), access)
        with serving(Guard(app, "127.0.0.1", access), listener) as url:
            yield App(url, app.state.screens)


@contextmanager
def serving(app: Any, listener: socket.socket) -> Iterator[str]:
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws_per_message_deflate=False))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium, or else Playwright's, drawing on the CPU so that every machine agrees."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        # The webcam is a test card.
        flags += ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


def new_page(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(PATIENCE_MS)
    return page
