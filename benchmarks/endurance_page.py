"""The app in a process of its own, and its Live tab worked as a user would, for the endurance checks."""

# pyright: reportMissingImports=false

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chromium import BOTH_VIEWERS, PATIENCE_MS
from playwright.sync_api import Browser, Page

NAVLENS = [sys.executable, str(Path(__file__).resolve().parents[1] / "app.py")]


@contextmanager
def served(recordings: Path, log: Path, *arguments: object) -> Iterator[tuple[str, int]]:
    """The app's address and process id. Its errors go to `log`."""
    command = [*NAVLENS, *map(str, arguments), "--no-browser"]
    environment = os.environ | {"NAVLENS_RECORDINGS": str(recordings)}
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=environment, text=True) as app,
    ):
        try:
            assert app.stdout
            yield app.stdout.readline().split()[3], app.pid
        finally:
            app.send_signal(signal.SIGINT)


def live_page(browser: Browser, url: str) -> Page:
    """With few pixels, as drawing them on the CPU is most of the cost."""
    page = browser.new_page(viewport={"width": 800, "height": 600}, device_scale_factor=0.25)
    page.set_default_timeout(PATIENCE_MS)
    page.goto(url)
    page.wait_for_selector("#workbench[data-tab]", state="attached")
    page.get_by_role("tab", name="Live").click()
    page.wait_for_selector(f"{BOTH_VIEWERS}[data-tab=live]")
    page.locator("#instruction input").fill("Walk to the sofa")
    page.evaluate("document.activeElement.blur()")
    return page


def press(page: Page, button: str) -> None:
    page.locator(f"button:text-is('{button}')").first.dispatch_event("click")


def restart(page: Page, field: str | None = None, option: str = "") -> None:
    """Press Reset or choose something else, and wait until both viewers show the start."""
    before = page.locator("#workbench").get_attribute("data-drawn-of")
    if field:
        page.locator(f"#{field} input").focus()
        page.locator(f"#{field} [role=option][aria-label='{option}']").dispatch_event("mousedown")
        page.evaluate("document.activeElement.blur()")
    else:
        press(page, "Reset")
    page.wait_for_selector(f"{BOTH_VIEWERS}[data-waiting=true]:not([data-drawn-of='{before}'])")


def walk(page: Page, steps: int) -> None:
    """Drive from the start, and wait until both viewers show where that led."""
    for _ in range(steps - 1):
        page.keyboard.press("ArrowLeft")
    page.wait_for_selector(f"{BOTH_VIEWERS}[data-waiting=false][data-drawn='{steps - 1}']")
