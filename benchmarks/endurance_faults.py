"""A full disk, a read-only folder, a dead worker and a dropped connection: what is said, and what is kept?

The disk is a small tmpfs, so this needs Linux, and a mount namespace of its own:

    unshare --map-root-user --mount python benchmarks/endurance_faults.py [CHECK]...
"""

# pyright: reportMissingImports=false

import io
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from chromium import chromium
from endurance_kills import contents
from endurance_page import NAVLENS, live_page, restart, served, walk
from navlens.app import cli
from navlens.app.library import DEMO
from navlens.recordings import Recorder, open_recording
from navlens.recordings.errors import NavLensError
from navlens.viewers.exports.writing import WRITERS
from playwright.sync_api import Page, expect

FULL, READ_ONLY = "No space left on device", "Read-only file system"
EVAL = ("eval", "--agent", "random", "--max-steps", "5", "--workers", "1", "--episodes")
RUN = ("run", "Walk", "--agent", "random", "--scene", "home:3", "--out")
RNG = random.Random(0)
failures: list[str] = []


@contextmanager
def small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def spoiled(disk: Path, cause: str, free_kb: int = 0) -> Iterator[None]:
    """Full but for `free_kb`, or read-only, until the block ends. No file that it held may change."""
    before = {path: path.read_bytes() for path in disk.rglob("*") if path.is_file()}
    if cause == FULL:
        (disk / "filler").write_bytes(bytes(psutil.disk_usage(str(disk)).free - free_kb * 1024))
    else:
        subprocess.run(["mount", "-o", "remount,bind,ro", disk], check=True)
    try:
        yield
    finally:
        subprocess.run(["mount", "-o", "remount,bind,rw", disk], check=True)
        (disk / "filler").unlink(missing_ok=True)
    assert all(path.read_bytes() == content for path, content in before.items() if path.name != ".lock")


def faults(free_kb: int = 0) -> list[tuple[str, int]]:
    """Read-only, full from the start, and full half-way."""
    return [(READ_ONLY, 0), (FULL, 0), *[(FULL, free_kb)] * bool(free_kb)]


def judge(case: str, message: str, needs: tuple[object, ...], is_kept: bool = True) -> None:
    """A clear message names the place and the cause, and shows nothing of Python's."""
    is_clear = all(str(x) in message for x in needs) and not any(x in message for x in ("Errno", "Traceback"))
    failures.extend([case] * (not (is_clear and is_kept)))
    print("ok    " if is_clear and is_kept else "FAILED", f"{case}: {message.strip()}", flush=True)


def navlens(*arguments: object) -> str:
    """The error, if the command ends with one."""
    with redirect_stderr(io.StringIO()) as errors, redirect_stdout(io.StringIO()), suppress(SystemExit):
        cli.main([*map(str, arguments)])
    return errors.getvalue().partition("Error: ")[2]


def holds_what_is_said(path: Path, message: str) -> bool:
    try:
        return f"first {len(open_recording(path))} steps are safe" in message
    except NavLensError:
        return not path.exists() and "are safe" not in message


def record(path: Path) -> str:
    rgb = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    try:
        with Recorder(path) as recorder:
            for _ in range(1000):
                recorder.step(rgb=rgb)
    except NavLensError as error:
        return str(error)
    return ""


def recording(disk: Path) -> None:
    writers: dict[str, Callable[[Path], str]] = {"run": lambda path: navlens(*RUN, path), "Recorder": record}
    for name, write in writers.items():
        for number, (cause, free_kb) in enumerate(faults(RNG.randrange(30, 60))):
            with spoiled(disk, cause, free_kb):
                message = write(path := disk / f"{name}-{number}.mcap")
                judge(name, message, (path, cause), holds_what_is_said(path, message))


def exports(disk: Path) -> None:
    for suffix in WRITERS:
        for cause, free_kb in faults(RNG.randrange(4, 16)):
            with spoiled(disk, cause, free_kb):
                message = navlens("export", DEMO, "--step", 1, "--to", path := disk / f"episode{suffix}")
                judge(f"export {suffix}", message, (path, cause), {*os.listdir(disk)} <= {"filler"})
            path.unlink(missing_ok=True)


def evaluation(disk: Path) -> None:
    with tempfile.TemporaryDirectory() as whole:
        navlens(*EVAL, 3, "--out", whole)
        expected = contents(Path(whole))
    navlens(*EVAL, 1, "--out", out := disk / "out")
    for cause, free_kb in faults():
        with spoiled(disk, cause, free_kb):
            judge("eval", navlens(*EVAL, 3, "--out", out), (out, cause))
    with spoiled(disk, FULL, 8), tempfile.TemporaryDirectory() as other:
        tempfile.tempdir, usual = str(disk), tempfile.tempdir
        judge("eval, full TMPDIR", navlens(*EVAL, 1, "--out", other), (disk, "no room"))
        tempfile.tempdir = usual

    for most, needs in ((count(), ("worker process died", "resume")), (range(1), ("3 episodes",))):
        said = kill_workers(out, iter(most))
        judge("eval, dead worker", said, needs, "died" in said or contents(out) == expected)


def kill_workers(out: Path, kills: Iterator[int]) -> str:
    """Kill workers once the episodes have begun. Returns the error, or the report's first line."""
    with tempfile.TemporaryFile("w+") as errors:
        driver = psutil.Popen([*NAVLENS, *EVAL, "3", "--out", out], stdout=subprocess.PIPE, stderr=errors)
        while driver.poll() is None:
            time.sleep(RNG.uniform(0.05, 0.2))
            with suppress(psutil.NoSuchProcess):
                for child in driver.children() if b"Evaluating" in os.pread(errors.fileno(), 999, 0) else ():
                    if "--multiprocessing-fork" in child.cmdline() and next(kills, None) is not None:
                        child.kill()
        errors.seek(0)
        return errors.read().partition("Error: ")[2] or driver.communicate()[0].decode().partition("\n")[0]


def page(disk: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        navlens(*EVAL, 1, "--out", run := Path(name).resolve() / "run")
        with (
            served(disk, log := Path(name) / "log", run, "--agent", "random") as (url, _),
            chromium() as browser,
        ):
            tab = live_page(browser, url)
            notes(disk, tab, url, run)
            live(disk, tab)
            dropped(disk, tab)
        judge("the server's terminal", log.read_text(), ())


def notes(disk: Path, tab: Page, url: str, run: Path) -> None:
    def note(text: str) -> str:
        body = {"run": str(run), "id": "routes-0", "tags": "", "text": text}
        return tab.request.post(f"{url}/runs/note", data=body).text()

    assert "first" in note("first")
    for cause, _ in faults():
        with spoiled(disk, cause):
            judge("note", note("second"), (disk, cause))
    assert "third" in note("third")


def live(disk: Path, tab: Page) -> None:
    for cause, free_kb in faults(RNG.randrange(20, 30)):
        before = {*disk.glob("*.mcap")}
        with spoiled(disk, cause, free_kb):
            while tab.locator("#notice").is_hidden():
                tab.keyboard.press("ArrowLeft")
                tab.wait_for_timeout(300)
            message = tab.locator("#notice > :first-child").inner_text()
            is_kept = all(holds_what_is_said(path, message) for path in {*disk.glob("*.mcap")} - before)
            judge("live page", message, (disk, cause), is_kept)
        restart(tab)


def dropped(disk: Path, tab: Page) -> None:
    """Chromium's network process is killed, which cuts every connection with no goodbye."""
    before = {*disk.glob("*.mcap")}
    walk(tab, 3)
    (path,) = {*disk.glob("*.mcap")} - before
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "network.mojom.NetworkService" in " ".join(child.cmdline()):
                child.kill()
    expect(tab.locator("#workbench")).to_have_attribute("data-state", "lost", timeout=60_000)
    tab.wait_for_timeout(2000)
    kept, message = open_recording(path), tab.locator("#notice > :first-child").inner_text()
    judge("dropped connection", message, ("connection", "reload"), kept.complete and len(kept) == 3)


if __name__ == "__main__":
    for check in (recording, exports, evaluation, page):
        if check.__name__ in (sys.argv[1:] or [check.__name__]):
            with small_disk() as folder:
                check(folder)
    raise SystemExit(bool(failures))
