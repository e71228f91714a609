"""How far the picture in both viewers trails the agent at its full pace.

A step's lag runs from the moment that it joins the recording to the moment that the GPU has finished
drawing it, or a later step, in both viewers. Whenever the agent stops, it gets a follow-up at once.

    python benchmarks/live_lag.py
"""

# pyright: reportMissingImports=false

import json
import threading
import time

import numpy as np
from chromium import BOTH_VIEWERS, chromium, new_page, running_app
from navlens.app.visit import Visit
from playwright.sync_api import Page

STEPS = 200
TARGET_S = 2.0

# The page raises "drawn" once a fence in each viewer's GL context has passed. A frame counts only if the
# viewers' own accounts agree with it.
WATCH = """async () => {
    const { rerun, viser } = await import("./page/workbench.js");
    window.onScreen = [];
    document.getElementById("workbench").addEventListener("drawn", ({ detail: frame }) => {
        const agreed = rerun.step === frame.step && viser.stamp === frame.stamp;
        if (agreed && !frame.flags.waiting) onScreen.push([frame.step, Date.now() / 1000]);
    });
}"""


def measure(page: Page, visit: Visit, steps: int = STEPS) -> dict[str, float]:
    with visit.acting():  # not by the button, which could take effect after the walk has begun
        visit.stage.reset()
    page.wait_for_selector(f"{BOTH_VIEWERS}[data-waiting=true][data-drawn='0']")
    page.evaluate(WATCH)
    made: list[float] = []
    walker = threading.Thread(target=_keep_walking, args=(visit, steps, made))
    walker.start()
    while walker.is_alive():
        page.wait_for_timeout(500)
    page.wait_for_function("last => onScreen.some(([step]) => step >= last)", arg=steps - 1, polling=200)
    shown, times = np.array(page.evaluate("onScreen")).T
    lags = np.array([times[shown >= step].min() - made[step] for step in range(steps)])
    seconds = made[-1] - made[0]
    return {
        "steps": steps,
        "steps_per_s": (len(made) - 1) / seconds,
        "frames_per_s": len(set(shown)) / seconds,
        "median_lag_s": float(np.median(lags)),
        "max_lag_s": float(lags.max()),
    }


def _keep_walking(visit: Visit, steps: int, made: list[float]) -> None:
    run = visit.stage.started()
    while len(made) < steps and run.state != "closed":
        if run.state != "running":
            visit.go(["Turn around and walk to the door.", *visit.stage.suggestions(2)][-1])
        made += [time.time()] * (len(run.recording) - len(made))
        time.sleep(0.01)
    run.stop()


if __name__ == "__main__":
    with running_app() as app, chromium() as browser:
        page = new_page(browser)
        page.goto(app.url)
        page.wait_for_selector(BOTH_VIEWERS)
        (screen,) = app.screens.values()
        figures = measure(page, screen.visit)
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))
    raise SystemExit(figures["max_lag_s"] > TARGET_S)
