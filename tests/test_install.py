"""NavLens installed outside the checkout. The dependencies are borrowed from this environment."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PIP = (sys.executable, "-m", "pip", "-q", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index")


def output(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(repository, tmp_path_factory):
    """A repository of the files that git has, or would add, as they are now."""
    folder = tmp_path_factory.mktemp("clone")
    for name in output("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=repository).split("\0"):
        if (repository / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repository / name, folder / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), ("commit", "-m", "Copy")):
        output("git", *author, "-c", "core.hooksPath=none", *arguments, cwd=folder)
    return folder


def build_wheel(source, folder):
    output(*PIP, "wheel", *OFFLINE, "-w", folder, source)
    return next(folder.glob("*.whl"))


def install(requirement, folder):
    """A new environment that sees this one's libraries, and not its NavLens."""
    venv.create(folder)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    output(*PIP, "--python", folder / "bin" / "python", "install", "--no-deps", "--no-index", requirement)
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return site


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {
            item.filename: item.CRC for item in archive.infolist() if item.filename.startswith("navlens/")
        }


def test_a_wheel_and_a_git_url_hold_every_file_and_run_with_weights(clone, tmp_path):
    packages = {path.parent.name for path in clone.glob("*/__init__.py")} - {"tests", "benchmarks"}
    tracked = output("git", "ls-files", *packages, cwd=clone).splitlines()
    from_git = build_wheel(f"git+{clone.as_uri()}", tmp_path / "git")
    wheel = build_wheel(clone, tmp_path / "wheel")
    assert set(contents(wheel)) == {
        f"navlens/{name}" for name in tracked if name != "recordings/pyproject.toml"
    }
    assert contents(from_git) == contents(wheel)

    site = install(from_git, tmp_path / "env")
    (tmp_path / "agent.py").write_text("raise SystemExit('a user\\'s own agent.py was imported')")
    program = tmp_path / "env" / "bin" / "navlens"
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": "."}}
    ran = json.loads(output(program, "run", "Go", "--scene", "home:1", "--max-steps", 2, "--json", **options))
    held = json.loads(output(program, "inspect", ran["recording"], "--json", **options))
    assert "attention" in held["layers"] and len(held["header"]["weights_sha256"]) == 64
    assert list(site.glob("navlens/sim/__pycache__/*.nbi"))  # it was this copy that ran


def test_recordings_install_alone_and_work_on_python_38(clone, python38, navlens, tmp_path):
    source = shutil.copytree(clone / "recordings", tmp_path / "source")
    wheel = build_wheel(source, tmp_path / "wheel")
    output(python38, "-m", "pip", "install", "--no-deps", "--no-index", "--target", tmp_path / "site", wheel)
    ran = navlens("run", "Go", "--scene", "home:1", "--agent", "random", "--max-steps", 3, "--json").json()
    script = """
import pathlib, sys
from navlens.recordings import codec, folders, reader, writer
recording = reader.open_recording(sys.argv[1])
copy = writer.Writer(pathlib.Path("copy.mcap"), recording.header)
for step in recording:
    copy.append(codec.StoredStep.of(step))
copy.close(recording.stop_reason)
"""
    output(python38, "-c", script, ran["recording"], cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})
    assert navlens("inspect", tmp_path / "copy.mcap").out == navlens("inspect", ran["recording"]).out


def test_run_installs_again_only_when_the_dependencies_change(clone, tmp_path):
    """The environment's Python is a script that only notes how it is called."""
    for name in ("run", "scripts/install", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(clone / name, tmp_path / name)
    python, log = tmp_path / ".venv" / "bin" / "python", tmp_path / "log"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\n')
    python.chmod(0o755)

    def installs_after_run():
        output(tmp_path / "run", "--port", 8000, cwd=clone)
        assert log.read_text().endswith("app.py --port 8000\n")
        return log.read_text().count("-c constraints.txt")

    assert [installs_after_run(), installs_after_run()] == [1, 1]
    (tmp_path / "constraints.txt").write_text("numpy==2.0.0\n")
    assert [installs_after_run(), installs_after_run()] == [2, 2]


def test_every_dependency_is_pinned_by_version_alone(repository):
    pins = [Requirement(line) for line in (repository / "constraints.txt").read_text().splitlines()]
    assert all(re.fullmatch(r"==[\w.]+", str(pin.specifier)) for pin in pins)
    versions = {canonicalize_name(pin.name): str(pin.specifier)[2:] for pin in pins}
    project = tomllib.loads((repository / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        if wanted.marker is None or wanted.marker.evaluate(
            {"sys_platform": "linux", "platform_machine": "x86_64"}
        ):
            assert versions[canonicalize_name(wanted.name)] in wanted.specifier
