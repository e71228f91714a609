"""The features of speed_features.py through the page, and comparisons through each interface."""

# pyright: reportMissingImports=false

import json
import tempfile
from pathlib import Path
from random import Random
from typing import Any

from chromium import BOTH_VIEWERS, chromium, new_page, running_app
from long_walk import recorded
from navlens.app.library import Library
from navlens.app.screen import Screen
from navlens.app.sources import Sources
from playwright.sync_api import Page
from speed_features import EXPORTS, SIZES, alone, frames, here, seconds
from speed_page import open_at_end, our_page, until

EPISODES = 1839, 18_390


def page_features(work: Path) -> dict[str, Any]:
    """Seconds from a click to its result. An import is timed from when its files have arrived."""
    paths, figures = {steps: recorded(work, steps).resolve() for steps in SIZES}, {}
    with our_page(*paths.values()) as (page, screen):
        screen.visit.library.sources = Sources(depth_model="none")
        for steps, path in paths.items():
            open_at_end(page, screen, path, steps)
            page.click("#share")
            figures[steps] = {kind: seconds(_export, page, kind) for kind in EXPORTS}
            page.keyboard.press("Escape")
            page.click("#ask-why")
            figures[steps] |= {"lab": seconds(_lab, page), "fork": seconds(_fork, page)}
            page.get_by_label("Close the drawer").click()
            figures[steps]["import"] = seconds(_import, page, screen, frames(work, steps), steps)
    return figures


def _export(page: Page, kind: str) -> None:
    with page.expect_download(timeout=600_000):
        page.click(f"#exports [data-kind={kind}]")


def _lab(page: Page) -> None:
    page.click("#why [data-name=lab]")
    until(page, "#workbench[data-pane=lab] #tally-lab b")


def _fork(page: Page) -> None:
    page.click("#why [data-name=what-if]")
    until(page, "#workbench[data-pane=what-if]")
    page.select_option("#fork [name=action]", "stop")
    page.get_by_role("button", name="Fork from step").click()
    until(page, ".branch")


def _import(page: Page, screen: Screen, folder: Path, steps: int) -> None:
    before = page.get_attribute("#workbench", "data-drawn-of")
    screen.visit.upload(folder)
    last = f"{BOTH_VIEWERS}[data-drawn='{steps - 1}'][data-growing=false]"
    until(page, f"{last}:not([data-drawn-of='{before}'])")


def comparing(work: Path) -> dict[str, Any]:
    """Seconds for two runs of random scores, as StreamVLN saves them."""
    figures = {}
    for count in EPISODES:
        with tempfile.TemporaryDirectory(dir=work) as folder:
            command = ["compare", *(_run(Path(folder, name), count) for name in "ab")]
            figures[count] = {"command": seconds(alone, command)}
            here(command)  # this imports what it needs
            figures[count]["python"] = seconds(here, command)
            with running_app(Library([Path(folder)])) as app, chromium() as browser:
                (page := new_page(browser)).goto(app.url)
                until(page, "#run-body[data-run]")
                figures[count]["page"] = seconds(_compare, page)
    return figures


def _run(folder: Path, count: int) -> str:
    rng, rows = Random(folder.name), []
    for number in range(count):
        distance_m = rng.uniform(0, 7)
        scores = dict.fromkeys(("success", "os", "spl"), float(distance_m < 3)) | {"ne": distance_m}
        names = {"scene_id": f"scene{number % 11}", "episode_id": number}
        rows.append(names | scores | {"steps": 50, "episode_instruction": f"Walk to door {number % 90}."})
    folder.mkdir()
    (folder / "result.json").write_text("\n".join(map(json.dumps, rows)))
    return str(folder)


def _compare(page: Page) -> None:
    page.get_by_role("tab", name="Compare").click()
    until(page, "#compare [data-metric=sr]")
