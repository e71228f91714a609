"""Presentation mode, links and exports, in Chromium and behind the manual's own nginx settings."""

import os
import re
import shutil
import socket
import subprocess
import time

import pytest
from chromium import running_app
from navlens.app.access import Access
from playwright.sync_api import expect

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(not NGINX, reason="there is no nginx: ./check installs it")


@pytest.fixture(scope="module")
def proxied(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    access = Access.of("127.0.0.1", f"http://127.0.0.1:{port}/navlens")
    location = re.search(r"```nginx\n(.*?)```", (repository / "docs/sharing.md").read_text(), re.DOTALL)[1]
    with running_app(access=access) as app:
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; "
            + "".join(f"{kind}_temp_path {folder}; " for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port}; location = /favicon.ico {{ return 204; }} "
            + f"{location.replace('http://127.0.0.1:7860', app.url)} }} }}"
        )
        with subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]) as nginx:
            while nginx.poll() is None and not (folder / "pid").exists():
                time.sleep(0.02)
            yield app, access
            nginx.terminate()


@pytest.fixture(scope="module")
def first_tab(proxied, open_tab):
    app, access = proxied
    tab = open_tab(f"{access.public_url}/?token={access.token}", app.screens)
    yield tab
    tab.page.close()


def test_under_a_sub_path_the_agent_runs_and_no_request_leaves_it(tab, proxied):
    tab.instruction.fill("Turn left")
    tab.press("Step")
    tab.drawn(0)
    assert tab.page.url == f"{proxied[1].public_url}/" and not tab.visit.is_local
    assert [x for x in tab.requests if x.startswith("http") and not x.startswith(tab.page.url)] == []


def test_presentation_has_a_tour_a_gallery_and_an_outcome(tab):
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    tab.press("Present")
    tab.page.get_by_role("button", name="A failure, and its cause").click()
    expect(tab.page.locator("#told")).to_contain_text(re.compile("Turning|Walking"))
    tab.page.keyboard.press("End")
    expect(tab.page.locator("#told")).to_contain_text("Missed: it stopped 3.6 m from the goal. At step 48")
    assert tab.page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert tab.page.locator("#gallery img").evaluate_all("all => all.every((x) => x.naturalWidth)")
    tab.press("Take the tour")
    for title, layer in (
        ("sees", "plan"),
        ("builds", "reconstruction"),
        ("remembers", "kept"),
        ("attends", "attention"),
    ):
        expect(tab.page.locator("#tour-title")).to_contain_text(title)
        tab.until(lambda name=layer: name in tab.screen.look.layers)
        tab.press("Next")
    tab.press("Done")
    tab.press("Exit")
    tab.drawn(85)
    assert {"kept", "true-path"} <= tab.screen.look.layers
    assert tab.page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    tab.page.set_viewport_size({"width": 1440, "height": 900})


def test_keys_play_and_a_link_restores_the_view_for_a_watcher(tab, proxied, open_tab):
    tab.page.evaluate("document.activeElement.blur()")
    for key in ("Home", ".", ".", ".", ","):
        tab.page.keyboard.press(key)
    tab.drawn(2)
    tab.page.keyboard.press("?")
    expect(tab.page.locator("#help-dialog")).to_be_visible()
    tab.page.keyboard.press("Escape")
    tab.page.locator("label:has([data-layer=pruned])").click()
    tab.page.locator("#patches").click()
    token = tab.page.locator("#token-id").inner_text()
    tab.press("Share")
    expect(tab.page.locator("#link-note")).to_contain_text("run nothing")
    link = tab.page.locator("#link").input_value()
    tab.page.keyboard.press("Escape")

    other = open_tab(link, proxied[0].screens)
    expect(other.page.locator("#token-id")).to_have_text(token)
    other.drawn(2)
    assert other.visit.recording.path == tab.visit.recording.path and other.screen.look == tab.screen.look
    other.turn_to("Live")
    expect(other.page.locator("#go")).to_be_hidden()
    assert not other.visit.may_run and other.errors == []
    other.page.close()


def test_the_exported_page_replays_in_3d_with_no_server(tab, tmp_path):
    tab.press("Share")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Web page").click()
    download.value.save_as(tmp_path / "replay.html")
    tab.page.context.set_offline(True)
    tab.page.goto((tmp_path / "replay.html").as_uri())
    at_the_end = tab.pixels("#space")
    tab.page.locator("#cursor").fill("0")
    at_the_start = tab.pixels("#space")
    assert (at_the_end.max(axis=2) > 60).sum() > 3 * (at_the_start.max(axis=2) > 60).sum() > 0
    tab.page.locator("#space").drag_to(tab.page.locator("#line"))
    assert (tab.pixels("#space") != at_the_start).any()
    expect(tab.page.locator("#words")).to_contain_text("grey desk")
