import io
import time

import numpy as np
import pytest
from chromium import BOTH_VIEWERS, PATIENCE_MS, chromium, new_page, running_app
from navlens.agent.downloads import download_encoders
from PIL import Image
from playwright.sync_api import expect

expect.set_options(timeout=PATIENCE_MS)


class Tab:
    """One browser tab, as a user works it. `visit` is its state on the server, for tests to check against."""

    def __init__(self, browser, url, screens=None, ready=BOTH_VIEWERS):
        self.page, self.url = new_page(browser), url
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda socket: self.requests.append(socket.url.replace("ws", "http", 1)))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        # A request that the page's policy blocks shows here too.
        self.page.on(
            "console",
            lambda line: line.type == "error" and self.errors.append(f"{line.text} {line.location['url']}"),
        )
        others = set(screens or ())
        self.page.goto(url)
        self.page.wait_for_selector(ready)
        if screens is not None:
            (self.id,) = set(screens) - others
            self.screen, self.visit = screens[self.id], screens[self.id].visit
        self.notice, self.status = self.page.locator("#notice"), self.page.locator("#status")
        self.instruction = self.page.locator("#instruction input")
        self.suggestions = self.page.locator("#suggestions button:visible")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def turn_to(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.page.wait_for_selector(f"#workbench[data-tab={name.lower()}]")

    def choose(self, field, text):
        self.page.locator(f"#{field} input").click()
        self.page.get_by_role("option", name=text).click()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            self.page.wait_for_timeout(100)

    def restart(self, change=lambda tab: tab.press("Reset")):
        """Do something that sets the stage anew, and wait for the view from the start."""
        resets = self.visit.stage.resets
        change(self)
        self.until(lambda: self.visit.stage.resets > resets)
        self.drawn(0, "[data-waiting=true]")

    def drawn(self, step, also=""):
        self.page.wait_for_selector(f"{BOTH_VIEWERS}[data-drawn='{step}']{also}")

    def scrub(self, step):
        self.page.locator("#cursor").fill(str(step))
        self.drawn(step)

    def pixels(self, selector):
        shot = self.page.screenshot(clip=self.page.locator(selector).bounding_box())
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)

    def camera_likeness(self, rgb):
        """The correlation between a frame and what Rerun has drawn in the camera's place."""
        cell = self.pixels(".captions .camera")[28:]
        height = min(cell.shape[0], cell.shape[1] * 3 // 4)
        top, left = (cell.shape[0] - height) // 2, (cell.shape[1] - height * 4 // 3) // 2
        drawn = cell[top : top + height, left : left + height * 4 // 3]
        small = [np.ravel(Image.fromarray(each.astype("u1")).resize((32, 24))) for each in (drawn, rgb)]
        return np.corrcoef(small)[0, 1]


@pytest.fixture(scope="session")
def app():
    download_encoders()
    with running_app() as running:
        yield running


@pytest.fixture(scope="module")
def open_tab():
    with chromium() as browser:
        yield lambda *where, **how: Tab(browser, *where, **how)


@pytest.fixture
def tab(first_tab):
    """A module's own `first_tab`, in which nothing may have gone wrong."""
    yield first_tab
    assert first_tab.errors == []
