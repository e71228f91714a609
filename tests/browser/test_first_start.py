"""The real command, on a machine that has no encoders and cannot get them."""

import os
import re
import shutil
import signal
import subprocess
import sys

import psutil
from navlens.app.library import DEMO
from navlens.recordings.reader import open_recording
from playwright.sync_api import expect


def test_without_encoders_the_page_says_so_and_replay_works(open_tab, repository, tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [
        sys.executable,
        repository / "app.py",
        shutil.copy(DEMO, tmp_path / "walk.mcap"),
        "--no-browser",
    ]
    server = subprocess.Popen(command, env=offline, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        tab = open_tab(re.search(r"http://\S+", server.stdout.readline())[0])
        expect(tab.page.locator("#recording input")).to_have_value("walk.mcap")
        tab.page.locator("[data-layer=patch-attention]").uncheck()
        tab.scrub(2)
        assert tab.camera_likeness(open_recording(DEMO)[2].rgb) > 0.97

        tab.turn_to("Live")
        expect(tab.status).to_contain_text("could not be downloaded")
        expect(tab.notice).to_contain_text("Recordings open without it")
        tab.press("Dismiss")

        tab.suggestions.first.click()
        expect(tab.notice).to_be_visible()
        expect(tab.notice).to_contain_text("could not be downloaded")

        assert tab.errors == []
        process = psutil.Process(server.pid)
        assert {each.laddr.ip for each in process.net_connections()} == {"127.0.0.1"}
        if sys.platform == "linux":
            assert not any("libtorch" in each.path for each in process.memory_maps())
        server.send_signal(signal.SIGINT)
        expect(tab.notice).to_contain_text("connection to NavLens is lost")
        assert "Traceback" not in server.communicate(timeout=60)[1]
    finally:
        server.kill()
