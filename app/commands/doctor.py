import os
import platform
from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import Annotated

import typer

from ...recordings.errors import NavLensError
from .options import Json, show


def doctor(
    habitat: Annotated[
        str | None, typer.Option(metavar="PYTHON", help="Also test the habitat-sim of this interpreter.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say what is installed, what is missing, and how to get it."""
    probes: dict[str, Callable[[], str]] = {
        "Packages": _packages,
        "Weights": _weights,
        "Encoders": _encoders,
        "Recordings": _recordings,
        "Simulator": partial(_conformance, None),
    }
    if habitat:
        probes["Habitat"] = partial(_conformance, habitat)
    checks = []
    for name, probe in probes.items():
        try:
            checks.append({"name": name, "ok": True, "detail": probe()})
        except (NavLensError, ImportError) as error:
            checks.append({"name": name, "ok": False, "detail": str(error)})
    version, healthy = metadata.version("navlens"), all(check["ok"] for check in checks)
    lines = [f"NavLens {version} on Python {platform.python_version()}, {platform.platform(terse=True)}"]
    lines += [
        f"{'ok' if check['ok'] else 'PROBLEM':8}{check['name']:12}{check['detail']}" for check in checks
    ]
    if not habitat:
        lines.append(f"{'':8}{'Habitat':12}optional: test yours with `navlens doctor --habitat PYTHON`")
    report = {"ok": healthy, "version": version, "python": platform.python_version(), "checks": checks}
    show(report, lines, as_json)
    raise typer.Exit(0 if healthy else 1)


def _packages() -> str:
    from packaging.requirements import Requirement

    found, problems = [], []
    for requirement in map(Requirement, metadata.requires("navlens") or []):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        try:
            version = metadata.version(requirement.name)
        except metadata.PackageNotFoundError:
            version = None
        if version and requirement.specifier.contains(version, prereleases=True):
            found.append(f"{requirement.name} {version}")
        else:
            problems.append(f"'{requirement}'")
    if problems:
        raise NavLensError(f"Missing, or of another version. Run: pip install {' '.join(problems)}")
    return ", ".join(found)


def _weights() -> str:
    from ...agent.loading import ASSETS, SHIPPED

    files = {name: ASSETS / name / "weights.safetensors" for name in (*SHIPPED, "control")}
    if missing := [name for name, file in files.items() if not file.is_file()]:
        raise NavLensError(f"{ASSETS / missing[0]} holds no weights. Install NavLens again.")
    return ", ".join(f"{name} ({file.stat().st_size / 1e6:.1f} MB)" for name, file in files.items())


def _encoders() -> str:
    from ...agent.downloads import FILES, encoders_ready

    state = (
        "downloaded" if encoders_ready() else "not here yet: the first run fetches them from huggingface.co"
    )
    return f"{' and '.join(FILES)} are {state}"


def _recordings() -> str:
    from ...recordings.folders import recordings_folder

    folder = recordings_folder().absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise NavLensError(f"Cannot write to {folder}. Set NAVLENS_RECORDINGS to another folder.")
    return str(folder)


def _conformance(habitat: str | None) -> str:
    from ...episodes.simulators import open_simulator
    from ...sim.backend import Backend
    from ...sim.body import Body
    from ...sim.habitat.conformance import run_suite

    names = set()

    def open_backend(scene: str, body: Body) -> Backend:
        backend = open_simulator(scene, body, up="z", habitat=habitat)
        names.add(backend.describe()["simulator"])
        return backend

    problems = run_suite(open_backend)
    failed = [f"\n  {name}: {problem}" for name, problem in problems.items() if problem]
    verdict = f"{names.pop()} passes {len(problems) - len(failed)} of {len(problems)} conformance checks"
    if failed:
        raise NavLensError(f"{verdict}, so its results may be wrong:{''.join(failed)}")
    return verdict
