"""The "Ask why" drawer in Chromium."""

import re

import numpy as np
import pytest
from navlens.viewers import palette
from playwright.sync_api import expect
from viser.transforms import SO3

STEP, FRAME_SIZE = 20, 192


@pytest.fixture(scope="module")
def first_tab(app, open_tab):
    return open_tab(app.url, app.screens)


@pytest.fixture
def tab(first_tab):
    first_tab.scrub(STEP)
    yield first_tab
    assert first_tab.errors == []


def open_pane(tab, name):
    if not tab.page.locator("#why").is_visible():
        tab.press("Ask why")
    tab.page.locator("#why nav").get_by_text(name).click()


def marked(tab, selector):
    return (np.abs(tab.pixels(selector) - palette.SELECTED).max(axis=2) < 25).sum()


def place_in_3d(tab, point):
    """Where a point is on the page, by the browser's own camera."""
    camera, box = tab.screen.viser._client.camera, tab.page.locator("#viser").bounding_box()

    x, y, z = SO3(camera.wxyz).inverse() @ (point - camera.position)
    scale = box["height"] / 2 / np.tan(camera.fov / 2) / z
    return box["x"] + box["width"] / 2 + x * scale, box["y"] + box["height"] / 2 + y * scale


def test_a_token_picked_on_the_image_in_3d_or_in_a_list_shows_in_all_three(tab):
    assert marked(tab, "#viser") == 0
    box = tab.page.locator("#patches").bounding_box()
    tab.page.mouse.click(box["x"] + box["width"] / 2 + 3, box["y"] + box["height"] / 2 + 3)
    expect(tab.page.locator("#token-id")).to_have_text(str(STEP * FRAME_SIZE + 6 * 16 + 8))
    expect(tab.page.locator("#why .token.selected")).to_have_count(1)
    tab.until(lambda: marked(tab, "#viser") > 20 and marked(tab, "#patches") > 20)

    tokens = next(each for each in tab.screen.viser.targets if each.kind == "token")
    places = np.array([place_in_3d(tab, point) for point in tokens.centres])
    view = tab.page.locator("#viser").bounding_box()
    in_view = (abs((places - (view["x"], view["y"])) / (view["width"], view["height"]) - 0.5) < 0.4).all(
        axis=1
    )
    gaps = np.sort(np.linalg.norm(places[:, None] - places, axis=2))[:, 1]
    loneliest = np.argmax(gaps * in_view * (tokens.values // FRAME_SIZE < 10))
    tab.page.mouse.click(*places[loneliest])
    token = tokens.values[loneliest]
    expect(tab.page.locator("#token-id")).to_have_text(str(token))
    outline = tab.page.locator(f"#film [data-frame='{token // FRAME_SIZE}'] .selected")
    expect(outline).to_have_attribute("d", re.compile(f"^M{token % 16} {token % FRAME_SIZE // 16}h1"))

    tab.page.locator("#why [data-select^=voxel]").click()
    expect(tab.page.locator("#selection-body")).to_contain_text("Who competed for it")
    row = tab.page.locator("#why .token").last
    listed = row.get_attribute("data-select").removeprefix("token:")
    row.click()
    expect(tab.page.locator("#token-id")).to_have_text(listed)


def test_an_object_or_a_region_says_whether_it_was_seen(tab):
    open_pane(tab, "Selection")
    scene, position = tab.visit.member.inquiry.world.scene, tab.visit.recording[0].truth.position
    tab.page.locator("#things").select_option(f"room:{scene.room_at(position)}")
    expect(tab.page.locator("#selection-body")).to_contain_text("Remembered by")
    box = tab.page.locator("#map").bounding_box()
    tab.page.mouse.move(box["x"] + 10, box["y"] + 5)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] - 10, box["y"] + box["height"] - 5)
    tab.page.mouse.up()
    expect(tab.page.locator("#selection-body")).to_contain_text("The marked region")
    expect(tab.page.locator("#selection-body")).to_contain_text(f"Seen in {STEP + 1} frames")


def test_a_head_replaces_the_mean_attention_on_the_panels(tab):
    mean = tab.page.locator("#shares").inner_text()
    open_pane(tab, "Attention")
    tab.press("Layer 2, head 1")
    expect(tab.page.locator("#which-heads")).to_have_text("layer 2, head 1")
    assert tab.page.locator("#shares").inner_text() != mean
    tab.press("All")


def test_the_lab_prunes_again_and_asks_the_agent(tab):
    open_pane(tab, "Pruning")
    recorded = tab.page.locator("#tally-recorded b").inner_text()
    expect(tab.page.locator("#tally-lab b")).to_have_text(recorded)
    tab.page.locator("[data-lab=budget]").fill("256")
    expect(tab.page.locator("#tally-lab b")).not_to_have_text(recorded)
    assert 0 < int(tab.page.locator("#tally-lab b").inner_text()) <= 256
    expect(tab.page.locator("#which-mask")).to_have_text("simulated in the lab")
    tab.press(f"How would it decide at step {STEP}?")
    expect(tab.page.locator(".decided .now")).to_have_count(2)
    tab.page.locator("[data-lab=pruning]").uncheck()
    expect(tab.page.locator("#tally-lab b")).to_have_text(f"{16 * FRAME_SIZE:,}")
    expect(tab.page.locator("#tally-recorded b")).to_have_text(recorded)
    tab.page.locator("#why").get_by_text("Reset").click()
    expect(tab.page.locator("#tally-lab b")).to_have_text(recorded)


def test_a_fork_is_its_own_recording_and_is_drawn_beside_the_original(tab):
    original = tab.visit.recording
    open_pane(tab, "What if")
    tab.page.locator("#fork [name=action]").select_option("stop")
    tab.page.get_by_role("button", name="Fork from step").click()
    expect(tab.page.locator(".branch")).to_contain_text(f"Parts at step {STEP}")
    expect(tab.page.locator("#map .relative")).to_have_count(1)
    tab.page.locator(".branch").get_by_text("Open").click()
    expect(tab.status).to_contain_text(f"Branch from step {STEP}")
    assert len(tab.visit.recording) == STEP + 1 and tab.visit.recording.path.exists()
    tab.press("Back to the original")
    tab.until(lambda: tab.visit.recording is original)
