"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import typer
from navlens.app.cli import program, with_command
from navlens.recordings import open_recording

ROOT = Path(__file__).resolve().parents[1]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(language, page=None):
    texts = [PAGES[ROOT / page]] if page else PAGES.values()
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def commands(page=None):
    lines = (shlex.split(line, comments=True) for block in blocks("sh", page) for line in block.splitlines())
    return [words[1:] for words in lines if words[:1] == ["navlens"]]


def test_every_command_line_parses():
    group = typer.main.get_command(program())
    assert len(commands()) > 20
    for name, *arguments in map(with_command, commands()):
        group.commands[name].make_context(name, arguments)


def test_the_examples_of_run_fork_and_export_run_in_turn(navlens, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chosen = [
        x for page in ("docs/command-line.md", "docs/sharing.md") for x in commands(page) if "sofa.mcap" in x
    ]
    assert {name for name, *_ in chosen} == {"run", "fork", "export"}
    for arguments in chosen:
        done = navlens(*arguments, *("--max-steps", 13) * (arguments[0] == "run"))
        assert done.code == 0, done.err


def test_the_python_examples_run(tmp_path, monkeypatch):
    """Those that need habitat-lab or a model run as `examples/` and in tests/recordings."""
    monkeypatch.chdir(tmp_path)
    exec(blocks("python", "docs/architecture.md")[0], {})
    exec(blocks("python", "docs/recordings.md")[0], read := {})
    assert read["remembered"].shape[1] == 3
    exec(
        blocks("python", "docs/own-agent.md")[0],
        {"rgb": np.zeros((4, 4, 3), "u1"), "xyz": (0, 0, 0), "yaw": 0},
    )
    assert open_recording("runs/ep7.mcap").layers == ["rgb", "pose", "actions"]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / name).resolve() if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]
