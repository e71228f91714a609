"""A streamed recording, a webcam, and dropped footage, in Chromium."""

import numpy as np
import pytest
from chromium import running_app
from navlens.app.library import Library
from navlens.app.sources import Sources
from navlens.recordings import Recorder
from PIL import Image
from playwright.sync_api import expect

RGB = np.dstack(np.meshgrid(np.arange(64) * 4, np.arange(48) * 5, 128)).astype(np.uint8)


@pytest.fixture(scope="module")
def first_tab(open_tab):
    with running_app(Library([], sources=Sources("random", depth_model="none"))) as app:
        tab = open_tab(app.url, app.screens)
        yield tab
        tab.page.close()


def drop(tab, path):
    session, data = tab.page.context.new_cdp_session(tab.page), {"items": [], "files": [str(path)]}
    for kind in ("dragEnter", "dragOver", "drop"):
        event = {"type": kind, "x": 700, "y": 20, "data": data | {"dragOperationsMask": 1}}
        session.send("Input.dispatchDragEvent", event)


def test_a_recorders_steps_appear_as_they_are_taken_and_its_text_stays_text(tab):
    with Recorder(viewer=tab.url, agent="mine", instruction="Go <b>on</b>") as recorder:
        recorder.step(rgb=RGB, action=1)
        expect(tab.status).to_have_text("From mine: live")
        recorder.step(rgb=RGB, action=0, reply="<img src=x onerror=alert(1)>", position=(0, 0, 1), heading=0)
        expect(tab.page.locator("#actions .reply span")).to_have_text("<img src=x onerror=alert(1)>")
        expect(tab.page.locator("#words")).to_contain_text("Go <b>on</b>")
    expect(tab.status).to_have_text("From mine: the agent chose to stop")
    expect(tab.page.locator("#map-card .source:visible")).to_have_text("recorded")


def test_the_webcam_shows_with_the_agents_suggestions(tab):
    tab.choose("scene", "webcam")
    expect(tab.status).to_contain_text("Watching")
    expect(tab.page.locator("#no-space")).to_contain_text("Depth Anything")
    tab.instruction.fill("Walk to the sofa")
    tab.press("Go")
    expect(tab.page.locator("#actions .now")).to_be_visible()
    expect(tab.status).to_contain_text("frames dropped")
    recording = tab.visit.recording
    tab.choose("scene", "home:3")
    tab.until(lambda: recording.complete)
    assert recording[0].rgb[..., 1].mean() > 100  # Chromium's test card is green


def test_a_dropped_folder_is_imported_and_the_lab_prunes_it(tab, tmp_path):
    for kind, pixels in (("images", RGB), ("depth", np.full((48, 64), 2000, np.uint16))):
        (tmp_path / "walk" / kind).mkdir(parents=True)
        for index in set(range(12)) - {5}:
            Image.fromarray(pixels).save(tmp_path / "walk" / kind / f"{index}.png")
    (tmp_path / "walk" / "poses.txt").write_text("".join(f"{x / 10} 0 0 1 0 0 0\n" for x in range(12)))
    drop(tab, tmp_path / "walk")
    expect(tab.notice).to_contain_text("The picture of frame 5 is missing")
    tab.drawn(11)
    expect(tab.page.locator("#pose-source")).to_contain_text("simulated pruning")
    expect(tab.page.locator("#depth-source")).to_have_text("recorded")
    tab.press("Ask why")
    for pane, part in (
        ("Geometry", "#slice img"),
        ("Selection", "#selection-body h3"),
        ("Pruning", "#tally-lab"),
    ):
        tab.page.locator("#why nav").get_by_text(pane).click()
        expect(tab.page.locator(part)).to_be_visible()
    tab.page.locator("[data-lab=budget]").fill("0")
    expect(tab.page.locator("#tally-lab b")).to_have_text("0")
    tab.scrub(5)
    expect(tab.page.locator(".captions .camera")).to_contain_class("absent")
