"""The whole product in Chromium, with the shipped agent. The tests share a page, as loading is slow."""

import threading

import numpy as np
import pytest
import trimesh
from navlens.app.library import DEMO, MAX_UPLOAD_MB
from navlens.recordings.geometry import wrap
from navlens.recordings.reader import open_recording
from navlens.viewers import palette
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def first_tab(app, open_tab):
    return open_tab(app.url, app.screens)


@pytest.fixture
def tab(first_tab):
    """The page, on its Live tab. Whatever a test does, no script may fail and no request may leave."""
    first_tab.turn_to("Live")
    yield first_tab
    errors, first_tab.errors[:] = first_tab.errors[:], []
    assert errors == []
    assert [url for url in first_tab.requests if not url.startswith((first_tab.url, "data:", "blob:"))] == []


def count(pixels, color):
    return (np.abs(pixels - color).max(axis=2) < 12).sum()


def suggested(tab):
    """What the page suggests, once it has caught up with where the agent stands."""
    texts = tab.visit.stage.suggestions(3)
    expect(tab.suggestions).to_have_text(texts)
    return texts


def test_the_demo_is_on_screen_at_first_and_the_page_fits_the_window(tab):
    expect(tab.status).to_contain_text("recorded demo")
    demo = open_recording(DEMO)
    expect(tab.page.locator("#words")).to_have_text(demo[len(demo) * 7 // 8].instruction)
    size = tab.page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    rail = tab.page.locator("#transport").bounding_box()
    assert size == [1440, 900] and rail["y"] + rail["height"] <= 900


def test_the_agent_follows_a_typed_instruction_and_its_recording_reopens_and_scrubs(tab):
    tab.restart()
    text = suggested(tab)[0]
    tab.instruction.fill(text)
    tab.instruction.press("Enter")
    expect(tab.status).to_contain_text("The agent chose to stop")
    live = tab.visit.stage.run.recording
    last = len(live) - 1
    tab.drawn(last)
    assert np.linalg.norm(live[last].truth.position - live[0].truth.position) > 0.5
    expect(tab.page.locator("#words .word")).to_have_text(text.split())
    expect(tab.page.locator("#actions .now b")).to_have_text("stop")
    expect(tab.page.locator("#tokens .token")).to_have_count(5)

    tab.page.locator("[data-layer=patch-attention]").uncheck()
    tab.until(lambda: tab.camera_likeness(live[last].rgb) > 0.97)
    assert count(tab.pixels(".captions .past")[28:], palette.KEPT) > 20
    space = tab.pixels("#viser")
    assert all(count(space, color) > 10 for color in (palette.TRUTH, palette.ESTIMATE, palette.KEPT))
    tab.page.locator("label[data-needs=reconstruction]").click()
    tab.until(lambda: (np.abs(tab.pixels("#viser") - space).max(axis=2) > 20).mean() > 0.02)
    tab.page.locator("label[data-needs=reconstruction]").click()

    tab.restart()
    tab.turn_to("Episode")
    expect(tab.page.locator("#recording input")).to_have_value(live.path.name)
    tab.drawn(last, "[data-waiting=false]")
    assert tab.visit.recording is not live and tab.visit.recording.stop_reason == "stop"
    for step in (0, last // 2):
        tab.scrub(step)
        # At once, with no waiting: a viewer that says it has drawn a step must show that step.
        assert tab.camera_likeness(live[step].rgb) > 0.97
        expect(tab.page.locator("#figures")).to_contain_text(f"of {192 * (step + 1):,}")
    assert (tab.pixels("#viser") != space).any(axis=2).mean() > 0.02
    tab.page.locator("#play").click()
    tab.drawn(last)


def test_the_plot_the_keys_and_the_filmstrip_move_the_one_cursor(tab):
    tab.turn_to("Episode")
    tab.choose("recording", tab.visit.recordings()[DEMO])
    tab.until(lambda: tab.visit.recording.path == DEMO)
    last = len(tab.visit.demo) - 1
    expect(tab.page.locator("#cursor")).to_have_attribute("max", str(last))
    tab.scrub(last)
    tab.page.locator("#back").click()
    tab.drawn(last - 1)
    tab.page.keyboard.press("ArrowLeft")
    tab.drawn(last - 2)
    tab.scrub(3)
    tab.page.locator("#film button[data-seek='2']").click()
    tab.drawn(2)

    plot = tab.page.locator(".captions .signals").bounding_box()
    middle = plot["x"] + plot["width"] / 2, plot["y"] + plot["height"] / 2

    def clicked_to_the_middle():
        tab.page.mouse.move(*middle, steps=2)
        tab.page.mouse.click(*middle, button="right")
        tab.page.wait_for_timeout(1000)
        return 0.3 < tab.visit.cursor.at(last) / last < 0.7

    tab.scrub(0)
    tab.until(clicked_to_the_middle)

    tab.page.locator("#viser").hover()
    tab.page.mouse.wheel(0, 100)
    expect(tab.page.get_by_label("3D camera")).to_have_value("free")
    tab.page.get_by_label("3D camera").select_option("follow")
    tab.page.locator("#cursor").hover()


def test_step_pause_stop_follow_up_and_reset(tab):
    tab.restart()
    longest = suggested(tab)[-1]
    tab.instruction.fill(longest)
    tab.press("Step")
    tab.drawn(0, "[data-state=paused][data-waiting=false]")
    run = tab.visit.stage.run
    assert run.wait(60) and len(run.recording) == 1

    # Hold the agent inside its next step, so that it is still walking however slow the browser is.
    released, decide = threading.Event(), run.episode.agent.decide
    run.episode.agent.decide = lambda observation: released.wait(300) and decide(observation)
    try:
        tab.press("Go")
        expect(tab.status).to_have_text("Walking")
        tab.press("Pause")
        expect(tab.status).to_contain_text("Paused")
    finally:
        released.set()
    assert run.wait(60) and len(run.recording) == 2
    tab.press("Stop")
    expect(tab.status).to_contain_text("You stopped")

    standing, follow_up = run.episode.simulator.truth(), suggested(tab)[0]
    tab.suggestions.first.click()
    expect(tab.instruction).to_have_value(follow_up)
    expect(tab.page.locator("#words")).to_have_text(follow_up)
    assert run.recording[2].instruction == follow_up
    assert np.allclose(run.recording[2].truth.world_from_camera, standing.world_from_camera)

    tab.restart()
    assert open_recording(run.recording.path).complete
    assert np.allclose(tab.visit.recording[0].truth.position, run.recording[0].truth.position)


def test_the_map_places_the_agent_among_people_and_the_keys_drive_it(tab):
    home = "home:7" if tab.visit.stage.setup.scene != "home:7" else "home:8"
    tab.restart(lambda tab: tab.choose("scene", home))
    tab.restart(lambda tab: tab.page.locator("#people input").fill("2"))
    expect(tab.page.locator("#map .person")).to_have_count(2)

    walkable = tab.visit.stage.scene.walkable
    x, _, z = walkable.points[walkable.clearance_m.argmax()].tolist()
    to_screen = "([x, z]) => new DOMPoint(x, z).matrixTransform(map.getScreenCTM()).toJSON()"
    at = tab.page.evaluate(to_screen, [x, z])

    def drag_rightwards(tab):
        tab.page.mouse.move(at["x"], at["y"])
        tab.page.mouse.down()
        tab.page.mouse.move(at["x"] + 30, at["y"])
        tab.page.mouse.up()

    tab.restart(drag_rightwards)
    start = tab.visit.recording[0].truth
    assert np.allclose(start.position[::2], (x, z), atol=0.2) and start.heading == pytest.approx(-np.pi / 2)

    tab.instruction.fill("Walk to the sofa")
    tab.instruction.press("ArrowLeft")  # while typing, the keys only move the caret
    tab.instruction.blur()
    for step, key in enumerate(("ArrowUp", "a"), 1):
        tab.page.keyboard.press(key)
        tab.drawn(step)
    driven = tab.visit.recording
    assert [step.action for step in driven] == [1, 2, None]
    assert wrap(driven[2].truth.heading - start.heading) == pytest.approx(np.radians(15))
    would = ("stop", "forward", "left", "right")[driven[2].decision.action_probs[0].argmax()]
    expect(tab.page.locator("#actions .now b")).to_have_text(would)
    tab.restart(lambda tab: tab.page.locator("#people input").fill("0"))


def test_bad_input_gets_a_message_and_markup_stays_text(tab, tmp_path):
    tab.restart()
    for text, message in (("  ", "The instruction is empty"), ("go " * 400, "the limit is 1,000")):
        tab.instruction.fill(text)
        tab.press("Go")
        expect(tab.notice).to_contain_text(message)
    markup = "<img src=x onerror=window.ran=1> <b>sofa</b> ${1+1} {{2}}"
    for name, message in (("home:kitchen", "There is no scene"), (markup, markup)):
        tab.page.locator("#scene input").fill(name)
        tab.page.locator("#scene input").press("Enter")
        expect(tab.notice).to_contain_text(message)
        expect(tab.page.locator("#scene input")).to_have_value(tab.visit.stage.setup.scene)
    assert tab.visit.stage.run is None

    tab.instruction.fill(markup)
    tab.press("Step")
    expect(tab.page.locator("#words")).to_have_text(markup)
    expect(tab.notice).to_be_hidden()
    assert tab.page.locator("#workbench img[src=x]").count() == 0 and not tab.page.evaluate("window.ran")

    tab.turn_to("Episode")
    (tmp_path / "notes.mcap").write_text("no recording")
    upload(tab, "Upload a recording or footage", tmp_path / "notes.mcap")
    expect(tab.notice).to_contain_text("notes.mcap cannot be read")
    (tmp_path / "cut.mcap").write_bytes(DEMO.read_bytes()[: DEMO.stat().st_size // 2])
    upload(tab, "Upload a recording or footage", tmp_path / "cut.mcap")
    expect(tab.notice).to_contain_text("cut off")
    tab.drawn(len(open_recording(tmp_path / "cut.mcap")) - 1)


def upload(tab, button, path):
    with tab.page.expect_file_chooser() as chooser:
        tab.press(button)
    chooser.value.set_files(path)


def test_an_uploaded_scene_opens_and_its_up_axis_can_be_overridden(tab, tmp_path):
    room = trimesh.creation.box((6, 5, 2.6))
    room.invert()
    room.export(tmp_path / "room.glb")
    tab.restart(lambda tab: upload(tab, "Upload a scene or video", tmp_path / "room.glb"))
    expect(tab.page.locator("#scene input")).to_have_value("room.glb")
    expect(tab.suggestions).to_contain_text(["no suggestions"])
    for axis, floor_m in (("y", -2.5), ("z", -1.3)):
        tab.restart(lambda tab, axis=axis: tab.choose("up", axis))
        assert tab.visit.recording[0].truth.position[1] == pytest.approx(floor_m, abs=0.1)
    expect(tab.page.locator("label[data-needs=plan]")).not_to_contain_class("absent")

    (tmp_path / "broken.ply").write_text("no mesh")
    upload(tab, "Upload a scene or video", tmp_path / "broken.ply")
    expect(tab.notice).to_contain_text("broken.ply")
    with (tmp_path / "huge.glb").open("wb") as file:
        file.truncate((MAX_UPLOAD_MB + 1) * 2**20)
    upload(tab, "Upload a scene or video", tmp_path / "huge.glb")
    expect(tab.notice).to_contain_text(f"may take {MAX_UPLOAD_MB} MB")
    assert tab.visit.stage.setup.scene.endswith("room.glb")
    tab.restart(lambda tab: tab.choose("scene", "home:7"))


def test_two_tabs_leave_each_other_alone_and_a_closed_one_is_freed(tab, app, open_tab):
    tab.restart()
    other = open_tab(app.url, app.screens)
    before = tab.pixels("#pictures"), tab.pixels("#space")
    other.instruction.fill("Walk to the bed")
    other.press("Step")
    expect(other.page.locator("#words")).to_have_text("Walk to the bed")
    other.drawn(0)
    expect(tab.status).to_contain_text("Ready")
    assert (tab.pixels("#pictures") == before[0]).all() and (tab.pixels("#space") == before[1]).all()

    run = other.visit.stage.run
    other.page.close()
    tab.until(lambda: list(app.screens) == [tab.id] and run.recording.complete)
    assert run.state == "closed"
