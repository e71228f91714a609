import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest

BASE = {"recordings"}
MIDDLE = BASE | {"agent", "sim", "analysis", "importers"}
MAY_IMPORT = {
    "recordings": set(),
    **dict.fromkeys(("agent", "sim", "analysis", "importers", "viewers"), BASE),
    "episodes": MIDDLE,
    "training": MIDDLE | {"episodes"},
    "app": MIDDLE | {"episodes", "training", "viewers", "assets"},
}


def imports(path, repository):
    """Each module that a file imports, anywhere in it, and whether it does so relatively."""
    package = ".".join(("navlens", *path.relative_to(repository).parent.parts))
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{module}.{alias.name}", node.level > 0) for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_between_folders_are_relative_and_go_one_way(repository, folder):
    for path in (repository / folder).rglob("*.py"):
        for module, relative in imports(path, repository):
            if module.startswith("navlens."):
                assert relative and module.split(".")[1] in MAY_IMPORT[folder] | {folder}, f"{path}: {module}"


def loaded_by(modules):
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_packages_viewers_and_pruning_load_neither_torch_nor_gradio(repository):
    paths = [path.parent for folder in MAY_IMPORT for path in (repository / folder).rglob("__init__.py")]
    paths += [path.with_suffix("") for path in (repository / "viewers").rglob("[!_]*.py")]
    modules = [".".join(("navlens", *path.relative_to(repository).parts)) for path in paths]
    assert not loaded_by([*modules, "navlens.agent.dygeovln.pruning", "navlens.episodes.evaluation"]) & {
        "torch",
        "gradio",
    }


def test_the_command_line_starts_without_the_numerical_libraries():
    assert "numpy" not in loaded_by(["navlens.app.cli"])
