"""Rerun's web viewer, taken from the installed package so that the page needs no outside host."""

import functools
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from importlib.metadata import distribution

from ..recordings.errors import NavLensError

MEDIA_TYPES = {"re_viewer.js": "text/javascript", "re_viewer_bg.wasm": "application/wasm"}
VERSION = distribution("rerun-sdk").version
_START_S = 60


@functools.cache
def viewer_files() -> dict[str, bytes]:
    """The files lie inside Rerun's program, which gives them out only over HTTP: run it for a moment."""
    program = next(file for file in distribution("rerun-sdk").files or () if _is_program(file.parts))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(program.locate()), "--serve-web", "--bind", "127.0.0.1", "--port", "auto"]
    with tempfile.TemporaryDirectory() as home:
        # `CI` turns Rerun's analytics off, and the borrowed home leaves the user's own settings alone.
        environment = os.environ | {"CI": "1", "HOME": home, "XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
        process = subprocess.Popen(
            [*command, "--web-viewer-port", str(port)],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            return _fetch(port, process)
        finally:
            process.kill()
            process.wait()


def _is_program(parts: tuple[str, ...]) -> bool:
    return "rerun_cli" in parts and parts[-1].lower() in ("rerun", "rerun.exe")


def _fetch(port: int, process: subprocess.Popen[bytes]) -> dict[str, bytes]:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + _START_S
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return {name: opener.open(f"http://127.0.0.1:{port}/{name}").read() for name in MEDIA_TYPES}
        except OSError:
            time.sleep(0.05)
    raise NavLensError("Rerun's viewer did not start. Reinstall it: pip install --force-reinstall rerun-sdk")
