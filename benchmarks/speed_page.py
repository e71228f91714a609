"""The page's rows of speed.py. A picture counts once its GL fence has passed."""

# pyright: reportMissingImports=false

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import numpy as np
import plain_viewers
import psutil
import viser
from chromium import BOTH_VIEWERS, chromium, new_page, running_app
from long_walk import LONGEST, recorded
from navlens.app.library import Library
from navlens.app.page import FOLDER
from navlens.app.screen import Screen
from navlens.app.server import listen
from navlens.recordings.codec import StoredStep
from navlens.recordings.reader import open_recording
from navlens.recordings.recording import Recording
from navlens.recordings.writer import Writer
from playwright.sync_api import Page

STEP_S, LIVE_STEPS, SEEKS, LAUNCHES = 0.2, 500, 20, 3

WATCH = """async () => {
  const { rerun, viser } = await import("./page/workbench.js");
  window.onScreen = [];
  document.getElementById("workbench").addEventListener("drawn", ({ detail: frame }) => {
    const agreed = rerun.step === frame.step && viser.stamp === frame.stamp;
    if (agreed && frame.flags.growing) onScreen.push([frame.step, Date.now() / 1000]);
  });
}"""
WATCH_PLAIN = """([step, canvas]) => {
  window.onScreen = [];
  (async () => {
    for (;;) {
      await new Promise(requestAnimationFrame);
      const seen = eval(step);
      await top.finished(eval(canvas));
      if (seen >= 0) onScreen.push([seen, Date.now() / 1000]);
    }
  })();
}"""
STREAM = """() => {
  handle.open_channel("live", "live");
  const socket = Object.assign(new WebSocket("stream"), { binaryType: "arraybuffer" });
  socket.onmessage = ({ data }) => (handle.send_rrd_to_channel("live", new Uint8Array(data)), wake());
}"""
LOAD = """async ([file, last]) => {
  handle.add_receiver(new URL(file, location).href);
  while (recording.steps.shown !== last || recording.steps.last !== last) {
    if (recording.steps.last === last) recording.seek(last);
    wake();
    await new Promise(requestAnimationFrame);
  }
  await finished(canvas);
}"""


@contextmanager
def our_page(*paths: Path) -> Iterator[tuple[Page, Screen]]:
    """With both viewers warm, on the demo."""
    library = Library([])
    with running_app(library) as app, chromium() as browser:
        page = new_page(browser)
        page.goto(app.url)
        page.wait_for_selector(BOTH_VIEWERS)
        page.wait_for_timeout(5000)
        (screen,) = app.screens.values()
        library.paths = library._roots = list(paths)
        yield page, screen


@contextmanager
def their_page(work: Path) -> Iterator[tuple[Page, Any]]:
    with plain_viewers.plain_page(work) as (url, outbox), chromium() as browser:
        page = new_page(browser)
        page.goto(url)
        page.wait_for_function("window.recording")
        page.wait_for_timeout(5000)
        yield page, outbox


def bytes_a_step(work: Path) -> dict[str, Any]:
    figures = {}
    for steps in (50, 500):
        recording = open_recording(recorded(work, steps))
        files = recording.path, *(plain_viewers.plain_file(recording, is_lean) for is_lean in (False, True))
        ours, plain, lean = (file.stat().st_size / steps / 1000 for file in files)
        figures[steps] = {"kb": ours, "plain_kb": plain, "times_smaller": plain / ours, "lean_plain_kb": lean}
    return figures


def _cost(work: Callable[[], object]) -> dict[str, Any]:
    def browser_mb() -> float:
        processes = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
        return sum(each.memory_full_info().pss for each in processes) / 1e6

    before, started = browser_mb(), time.perf_counter()
    first_s = work()
    return {"first_s": first_s, "s": time.perf_counter() - started, "browser_mb": browser_mb() - before}


def until(page: Page, selector: str) -> None:
    """`wait_for_selector` looks only twice a second."""
    page.wait_for_function("query => document.querySelector(query)", arg=selector, timeout=600_000)


def open_at_end(page: Page, screen: Screen, path: Path, steps: int) -> float:
    """Until the whole reconstruction is there. Returns the seconds until both showed the last step."""
    started, last = time.perf_counter(), f"{BOTH_VIEWERS}[data-drawn='{steps - 1}']"
    with screen.visit.acting():
        screen.visit.open(str(path))
        screen.visit.tab = "episode"
    until(page, last)
    seconds = time.perf_counter() - started
    until(page, f"{last}[data-built=true]")
    return seconds


def opening(work: Path) -> dict[str, Any]:
    path = recorded(work, 500).resolve()
    plain = f"work/{plain_viewers.plain_file(open_recording(path)).name}"
    with our_page(path) as (page, screen):
        ours = _cost(lambda: open_at_end(page, screen, path, 500))
    with their_page(work) as (page, _):
        theirs = _cost(lambda: page.evaluate(LOAD, [plain, 499]))
    return {"ours": ours, "plain": theirs, "times_faster": theirs["s"] / ours["s"]}


def seeking(work: Path) -> dict[str, Any]:
    """Medians of jumps to random steps, with the slider."""
    paths, figures = {steps: recorded(work, steps).resolve() for steps in (500, LONGEST)}, {}

    def seek(step: int) -> float:
        page.wait_for_timeout(1000)
        started = time.perf_counter()
        page.locator("#cursor").fill(str(step))
        page.wait_for_function("step => workbench.dataset.drawn == step", arg=step)
        return time.perf_counter() - started

    with our_page(*paths.values()) as (page, screen):
        for steps, path in paths.items():
            figures[f"open_{steps}_s"] = _cost(lambda: open_at_end(page, screen, path, steps))["s"]  # noqa: B023
            figures[steps] = median(map(seek, Random(0).sample(range(steps - 1), SEEKS)))
    return figures | {"ratio": figures[LONGEST] / figures[500]}


def _paced(made: list[float]) -> None:
    """Note that a step was made, and wait for the next one's turn."""
    made.append(time.time())
    time.sleep(max(made[0] + STEP_S * len(made) - time.time(), 0))


def _lags(made: list[float], *viewers: Any) -> dict[str, float]:
    """A step's lag ends when every viewer has drawn it, or a later one."""
    lags = np.zeros(len(made))
    for viewer in viewers:
        last = len(made) - 1
        viewer.wait_for_function(
            "last => onScreen.some(([x]) => x >= last)", arg=last, polling=200, timeout=300_000
        )
        shown, times = np.array(viewer.evaluate("onScreen")).T
        lags = np.maximum(lags, [times[shown >= step].min() - at for step, at in enumerate(made)])
    first, *_, last = (float(np.median(fifth)) for fifth in np.array_split(lags, 5))
    pace = (len(made) - 1) / (made[-1] - made[0])
    return {
        "median_s": np.median(lags),
        "worst_s": lags.max(),
        "first_s": first,
        "last_s": last,
        "steps_a_s": pace,
    }


def _our_lag(work: Path, walk: Recording) -> dict[str, float]:
    """The page follows a file as it grows, as it does for a user's own agent."""
    made: list[float] = []
    with our_page() as (page, screen), tempfile.TemporaryDirectory(dir=work) as folder:
        writer = Writer(path := Path(folder, "live.mcap"), walk.header)
        page.evaluate(WATCH)
        screen.visit.library.received = path
        for step in islice(walk, LIVE_STEPS):
            writer.append(StoredStep.of(step))
            _paced(made)
        lags = _lags(made, page)
        writer.close("user")
        return lags


def live_lag(work: Path) -> dict[str, Any]:
    """Both sides play back one walk, as an agent that shares two cores with a browser is too slow."""
    walk = open_recording(recorded(work, 500))
    ours = _our_lag(work, walk)
    server, stream, made = viser.ViserServer("127.0.0.1", 0, verbose=False), plain_viewers.new_stream(), []
    stamp, chunks = server.scene.add_frame("/stamp", position=(-1, 0, 0)), stream.binary_stream()
    server.scene.set_up_direction("+y")
    stream.send_blueprint(plain_viewers.layout(has_3d=False))
    with their_page(work) as (page, outbox):
        page.evaluate(STREAM)
        page.evaluate(WATCH_PLAIN, ["recording.steps.last", "window.canvas"])
        assert page.context.browser
        other = page.context.browser.new_page(viewport={"width": 650, "height": 420})
        other.goto(f"http://127.0.0.1:{server.get_port()}")
        other.wait_for_function("window.__viserMutable?.nodePoseData['/stamp']")
        other.add_script_tag(content=(FOLDER / "pacer.js").read_text().replace("export ", ""))
        other.evaluate(
            WATCH_PLAIN, ["__viserMutable.nodePoseData['/stamp'].position[0]", "__viserMutable.canvas"]
        )
        for index in range(LIVE_STEPS):
            plain_viewers.log_step(stream, walk, index)
            outbox.put(chunks.read())
            server.scene.add_point_cloud("/points", *plain_viewers.frame_points(walk, index), point_size=0.05)
            stamp.position = index, 0, 0
            _paced(made)
        outbox.put(None)
        theirs = _lags(made, page, other)
    server.stop()
    return {"ours": ours, "plain": theirs, "times_lower": theirs["median_s"] / ours["median_s"]}


def launch(work: Path) -> dict[str, Any]:
    """From the command to the page, in a browser that is running already."""
    empty = (
        "import gradio, sys\n"
        "with gradio.Blocks(analytics_enabled=False) as app: pass\n"
        "app.launch(server_port=int(sys.argv[1]))"
    )
    sides = {
        "s": (
            [Path(sys.executable).with_name("navlens"), "--no-browser", "--port"],
            ["#suggestions button", "#workbench[data-drawn]"],
        ),
        "gradio_s": ([sys.executable, "-c", empty], ["footer"]),
    }

    def seconds(command: list[Any], selectors: list[str]) -> float:
        with listen("127.0.0.1", 0) as probe:
            port = probe.getsockname()[1]
        page, started = new_page(browser), time.perf_counter()
        page.route(lambda url: "//127.0.0.1" not in url, lambda route: route.abort())  # Gradio's web fonts
        with subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL) as server:
            try:
                while not any(x.laddr.port == port for x in psutil.Process(server.pid).net_connections()):
                    assert server.poll() is None
                    time.sleep(0.05)
                page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
                for selector in selectors:
                    until(page, selector)
                return time.perf_counter() - started
            finally:
                page.close()
                server.kill()

    with chromium() as browser:
        ours, theirs = np.median(
            [[seconds(*side) for side in sides.values()] for _ in range(LAUNCHES)], axis=0
        )
    return {"s": ours, "gradio_s": theirs, "ratio": ours / theirs}
