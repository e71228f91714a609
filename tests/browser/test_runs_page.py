"""The Runs and Compare tabs in a browser. They need neither a model nor the WebGL viewers."""

import csv
import re

import pytest
from chromium import running_app
from made_runs import MANY, MARKUP, MARKUP_NAME, TURN_STEP, WRONG_TURN, all_runs
from navlens.app.library import Library
from playwright.sync_api import expect

FILMED = f"filmed {MARKUP_NAME}"
ROWS = "#runs .port [role=row]"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return all_runs(tmp_path_factory.mktemp("evaluations"))


@pytest.fixture(scope="module")
def opened(open_tab, files):
    with running_app(Library([files[0]], files[1])) as app:
        tab = open_tab(app.url, ready="#run-body[data-run]")
        tab.first = [tab.page.locator(each).inner_text() for each in ("#report-notice", "#run :checked")]
        tab.page.locator("#report-notice button").click()
        tab.errors.clear()  # the damaged run's refusal
        yield tab
        tab.page.close()


@pytest.fixture
def page(opened):
    yield opened.page
    errors, opened.errors[:] = list(opened.errors), []
    assert errors == [] and opened.page.locator("#report-notice").is_hidden()
    assert all(url.startswith((opened.url, "data:", "blob:")) for url in opened.requests)
    assert not any(".wasm" in url for url in opened.requests)


def show_run(page, name):
    page.get_by_role("tab", name="Runs").click()
    (key,) = page.locator("#run").select_option(label=f"runs/{name}")
    expect(page.locator("#run-body")).to_have_attribute("data-run", key)


def expect_listed(page, ids, tab="runs"):
    expect(page.locator(f"#{tab} .port [role=cell]:first-child")).to_have_text(list(ids))


def expect_case(page, episode):
    expect(page.locator("#case")).to_have_attribute("data-episode", episode)


def open_row(page, episode):
    page.locator("#case").evaluate("bar => delete bar.dataset.episode")
    page.locator(ROWS).filter(has=page.locator(f"span:first-child:text-is('{episode}')")).click()
    expect_case(page, episode)


def click_bar(page, chart, index):
    """With the mouse, as Plotly listens on a layer above its bars."""
    box = page.locator(f"[data-chart='{chart}'] .point path").nth(index).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def agent_at(page, trace):
    chart = page.locator(f"{trace} [data-chart=map]")
    return chart.evaluate("({data}) => [data.at(-1).x[0], 0, data.at(-1).y[0]]")


def test_a_damaged_run_is_named_and_the_next_one_opens(opened, page):
    notice, chosen = opened.first
    assert "0-damaged" in notice and chosen == "runs/a"


def test_the_overview_labels_estimates_states_rules_and_fits_the_window(page):
    show_run(page, "a")
    expect(page.locator("#runs [data-metric=sr]")).to_contain_text("estimated")
    expect(page.locator("#runs [data-metric=sr] b")).to_have_text("≈ 33.3%")
    expect(page.locator("#runs .group span b")).to_have_text(["3", "1"])
    expect(page.locator("[data-group=wrong_turn] p")).to_contain_text("reference path")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_charts_and_search_filter_the_table_together(page):
    show_run(page, "a")
    click_bar(page, "groups", 0)
    expect_listed(page, "234")
    page.locator("[data-chart=Scene] .ytick text", has_text="barn").click()
    expect_listed(page, "2")
    page.locator("[data-part=filters] button", has_text="Wrong turn").click()
    expect_listed(page, "25")
    page.get_by_label("Search").fill("PIANO")
    expect_listed(page, "5")


def test_a_typical_case_opens_where_it_turned_and_keys_go_through_its_group(page):
    show_run(page, "a")
    page.locator("[data-group=wrong_turn] [data-typical]").click()
    expect_case(page, "2")
    expect(page.locator("#trace .position")).to_contain_text(f"step {TURN_STEP} of")
    expect(page.locator("#trace .events .mark")).to_have_count(2)  # the departure and the closest approach
    assert agent_at(page, "#trace") == WRONG_TURN[TURN_STEP]
    page.keyboard.press("ArrowRight")
    expect(page.locator("#trace .position")).to_contain_text(f"step {TURN_STEP + 1} of")
    assert agent_at(page, "#trace") == WRONG_TURN[TURN_STEP + 1]

    for key in "nnnp":  # the third has nowhere to go
        page.keyboard.press(key)
    expect_case(page, "3")
    expect(page.locator("#case-place")).to_have_text("Failure 2 of 3 listed")
    page.keyboard.press("Escape")
    expect(page.locator(f"{ROWS}[aria-current=true] > :first-child")).to_have_text("3")


def test_notes_outlast_a_reload_leave_the_run_alone_and_export_safely(page, files):
    before = {path: path.stat().st_mtime_ns for path in files[0].rglob("*")}
    show_run(page, "b")
    open_row(page, "4")
    page.keyboard.type("tdoor,next\nc=1+1\n")  # N and P are letters here, and not keys
    page.keyboard.press("Escape")
    with page.expect_response("**/runs/overview?*"):
        page.locator("#runs [data-reload]").click()
    page.wait_for_selector("#run-body[data-run]")
    page.get_by_label("Search").fill("door")
    expect(page.locator(f"{ROWS} > :last-child")).to_have_text(["door, next · =1+1"])

    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    (row,) = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert (row["episode_id"], row["group"], row["note"]) == ("4", "wrong_turn", "'=1+1")
    assert {path: path.stat().st_mtime_ns for path in files[0].rglob("*")} == before


def test_markup_in_instructions_names_and_notes_stays_text(page):
    show_run(page, FILMED)
    expect(page.locator("[data-chart=Scene]")).to_contain_text(MARKUP_NAME)
    open_row(page, "104")
    expect(page.locator("#trace .instruction")).to_have_text(MARKUP)
    expect(page.locator("#trace .name")).to_have_text(f"runs/{FILMED}")
    page.locator("#case-note").fill(MARKUP)
    page.locator("#case-back").click()
    expect(page.locator(f"{ROWS}[aria-current=true]")).to_contain_text(MARKUP * 2)
    assert page.locator("#reports img[src=x]").count() == 0


@pytest.mark.parametrize(("episode", "media"), [("101", "#trace video"), ("102", "#trace img")])
def test_videos_and_gifs_follow_the_cursor(opened, page, episode, media):
    show_run(page, FILMED)
    open_row(page, episode)

    def grey():
        picture = opened.pixels(media)
        return picture[len(picture) // 2, picture.shape[1] // 2].mean()

    page.locator("#trace .rail input").fill("9")
    opened.until(lambda: grey() > 180)
    page.locator("#trace .rail input").fill("4")
    opened.until(lambda: 70 < grey() < 140)


def test_a_missing_or_unplayable_video_is_explained(page):
    show_run(page, FILMED)
    open_row(page, "103")
    expect(page.locator("#trace .media .problem")).to_be_visible()
    page.keyboard.press("Escape")
    open_row(page, "104")
    expect(page.locator("#trace .lacks")).to_contain_text("Videos are off by default")


def test_a_long_table_makes_only_the_rows_in_view_and_sorts_them_all(page):
    show_run(page, "many")
    expect(page.locator("#runs [data-part=count]")).to_contain_text(f"{MANY:,} of {MANY:,}")
    for _ in range(2):
        page.get_by_role("columnheader", name="Episode").click()
    expect(page.locator(f"{ROWS} > :first-child").first).to_have_text(str(999 + MANY))
    page.locator("#runs .port").evaluate("port => port.scrollTop = port.scrollHeight")
    expect(page.locator(f"{ROWS} > :first-child").last).to_have_text("1000")
    expect(page.locator(ROWS).last).to_be_in_viewport()
    assert page.locator(ROWS).count() < 50


def test_compare_lists_what_changed_and_opens_both_where_they_part(page):
    show_run(page, "a")
    page.get_by_role("tab", name="Compare").click()  # which offers this run against the next
    expect(page.locator("[data-list]")).to_have_text(["Fixed 2", "Broken 1", "Both fail 2", "All 5"])
    expect(page.locator("#compare [data-metric=sr] b")).to_have_text("≈ +20.0 points")
    expect(page.locator("#compare .warnings")).to_contain_text("the 5 that they share")
    heading = page.locator("[data-part=heading]")
    expect(heading).to_have_attribute("data-episode", "2")
    step = int(re.search(r"They part at step (\d+)", heading.inner_text())[1])
    assert abs(step - TURN_STEP) <= 1
    assert agent_at(page, "[data-part=a]") == agent_at(page, "[data-part=b]") == WRONG_TURN[step]
    page.keyboard.press("n")
    expect(heading).to_have_attribute("data-episode", "3")

    page.locator("[data-list=Broken]").click()
    expect_listed(page, "1", "compare")
    expect(heading).to_have_attribute("data-episode", "1")
    page.locator("[data-part=b] [data-open]").click()
    expect_case(page, "1")
    expect(page.locator("#case .verdict")).to_have_text("Stopped short")
    page.keyboard.press("Escape")
    expect(heading).to_be_visible()


def test_runs_that_cannot_be_compared_say_why(page):
    page.get_by_role("tab", name="Compare").click()
    page.locator("#run-b").select_option(label=f"runs/{FILMED}")
    expect(page.locator("#compare .unfair")).to_contain_text("no episode id in common")
