"""The simulator's and the evaluation's rows of speed.py."""

# pyright: reportMissingImports=false

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Body, Simulator

VIEWS, EPISODES = 60, 24


def rendering(mesh: Path) -> dict[str, Any]:
    """Frames a second at the same random poses. pyrender gets flat shading and all cores, and we get one."""
    os.environ["PYOPENGL_PLATFORM"] = "osmesa"
    np.infty = np.inf  # pyright: ignore[reportAttributeAccessIssue]  # pyrender predates NumPy 2
    import pyrender

    scene, theirs = load_scene(str(mesh)), pyrender.Scene.from_trimesh_scene(trimesh.load_scene(mesh))
    eye = theirs.add(pyrender.PerspectiveCamera(2 * np.arctan(0.75), zfar=50))
    points, figures = scene.walkable.points[scene.walkable.clearance_m > 0.3], {}
    for size in ((320, 240), (640, 480)):
        simulator, renderer = Simulator(scene, Body(image_size=size)), pyrender.OffscreenRenderer(*size)
        rng, seconds = np.random.default_rng(0), np.zeros((VIEWS + 1, 2))
        for row in seconds:
            simulator.reset(rng.choice(points), rng.uniform(-np.pi, np.pi))
            theirs.set_pose(eye, simulator.truth().world_from_camera @ np.diag([1, -1, -1, 1]))
            for side, draw in enumerate(
                (simulator.observe, partial(renderer.render, theirs, pyrender.RenderFlags.FLAT))
            ):
                started = time.perf_counter()
                draw()
                row[side] = time.perf_counter() - started
        renderer.delete()
        ours, other = VIEWS / seconds[1:].sum(axis=0)  # the first view loads what each needs
        figures[size[0]] = {"fps": ours, "pyrender_fps": other, "ratio": ours / other}
    return figures


def two_cores(work: Path) -> dict[str, Any]:
    """The whole command, start-up included."""
    rates = []
    for cores in (sorted(os.sched_getaffinity(0))[:count] for count in (1, 2)):
        with tempfile.TemporaryDirectory(dir=work) as out:
            command = [
                Path(sys.executable).with_name("navlens"),
                "eval",
                "--seed=7",
                f"--episodes={EPISODES}",
            ]
            started, pin = time.perf_counter(), partial(os.sched_setaffinity, 0, cores)
            subprocess.run([*command, "--out", out], preexec_fn=pin, check=True, capture_output=True)
            rates.append(60 * EPISODES / (time.perf_counter() - started))
    return {"episodes_a_minute": rates, "ratio": rates[1] / rates[0]}
