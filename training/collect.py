"""A dynamic geometry data set after DyHM3D: a camera follows a person who walks through a home.

docs/dynamic-data.md describes the files.
"""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter1d
from tqdm import tqdm

from ..episodes.jobs import Files, Job, Site, run_jobs
from ..episodes.results import write_whole, writing
from ..episodes.workers import open_workers
from ..recordings.errors import NavLensError
from ..recordings.geometry import camera_pose, focal_px, heading_of
from ..sim.figures import Stance, dress, pose_figures
from ..sim.labels import CATEGORIES, COLORS
from ..sim.loading import load_scene
from ..sim.navigation import resample
from ..sim.rendering import Camera, View, tilted
from ..sim.scene import Scene
from ..sim.tasks import HOME_SEEDS

FORMAT = "navlens-dynamic-geometry-1"
MOST_TRAJECTORIES = 1_000_000
IMAGE_SIZE = (320, 240)
CAMERA_HEIGHTS_M = (0.6, 0.88, 1.25, 1.5)
HFOVS_DEG = (60, 79, 90, 105)
FRAME_S = 0.2
STEP_M = 0.18  # of the person, from one frame to the next
LONGEST_WALK_M = 9.0
LOOK_AT_M = 1.0  # above the person's feet


def collect(
    out: Path, trajectories: int, seed: int, workers: int | None = None, ray: str | None = None
) -> dict[str, Any]:
    """Fill `out` up to so many trajectories, keeping those that an earlier run finished."""
    if not 1 <= trajectories <= MOST_TRAJECTORIES:
        raise NavLensError(f"Ask for 1 to {MOST_TRAJECTORIES:,} trajectories, not {trajectories}.")
    with open_workers(workers, ray) as pool:
        with writing(out):
            _claim(out, {"format": FORMAT, "seed": seed})
        missing = [index for index in range(trajectories) if not (out / f"{index:06d}").exists()]
        finished = run_jobs(pool, (Job(partial(_record, seed, index)) for index in missing))
        kept = trajectories - len(missing)
        with tqdm(finished, "Collecting", trajectories, initial=kept, unit="walk") as progress:
            for index, files in progress:
                with writing(out):
                    _store(out / f"{index:06d}", files)
    frames = sum(len(os.listdir(out / f"{index:06d}" / "rgb")) for index in range(trajectories))
    return {"out": str(out), "trajectories": trajectories, "new": len(missing), "frames": frames}


def collect_walks(out: Path, trajectories: int) -> list[Path]:
    """The folders of the set that training uses."""
    collect(out, trajectories, seed=0)
    return [out / f"{index:06d}" for index in range(trajectories)]


def _claim(out: Path, identity: dict[str, Any]) -> None:
    """Make sure that the folder is empty or holds this same data set, and clear away half-written walks."""
    out.mkdir(parents=True, exist_ok=True)
    manifest, text = out / "dataset.json", json.dumps(identity)
    if not any(out.iterdir()):
        write_whole(manifest, text.encode())
    if not manifest.exists() or manifest.read_bytes() != text.encode():
        raise NavLensError(
            f"{out} holds something other than a data set of seed {identity['seed']}. "
            "Resume with the seed in its dataset.json, or choose an empty folder."
        )
    for unfinished in out.glob(".*.partial"):
        shutil.rmtree(unfinished)


def _store(folder: Path, files: Files) -> None:
    """A walk appears whole or not at all."""
    unfinished = folder.with_name(f".{folder.name}.{os.getpid()}.partial")
    try:
        for name, content in files.items():
            (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
            (unfinished / name).write_bytes(content)
        unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _record(seed: int, index: int, site: Site) -> int:
    folder, rng = site.scratch, Random(f"collect {seed} {index}")
    scene = load_scene(f"home:{rng.choice(HOME_SEEDS['train'])}")
    height_m = CAMERA_HEIGHTS_M[index % len(CAMERA_HEIGHTS_M)]
    # 16 walks hold every pair of a height and a field of view.
    hfov_deg = HFOVS_DEG[(index + index // len(CAMERA_HEIGHTS_M)) % len(HFOVS_DEG)]
    person, track, lag = dress(rng, "walking", rng.choice(COLORS)), _track(scene, rng), rng.randint(8, 12)
    headings, frames = heading_of(np.gradient(track, axis=0)), []
    for frame, (behind, feet) in enumerate(zip(track, track[lag:], strict=False)):
        x, y, z = feet.tolist()
        stance = Stance(x, y, z, float(headings[frame + lag]), frame * STEP_M, 1.0)
        eye = behind + (0, height_m, 0)
        gaze = feet + (0, LOOK_AT_M, 0) - eye
        pose = tilted(camera_pose(eye, float(heading_of(gaze))), np.arcsin(gaze[1] / np.linalg.norm(gaze)))
        figure = pose_figures([person], [stance], frame * FRAME_S)
        _save(Camera(scene.mesh, pose, IMAGE_SIZE, hfov_deg, figure).view(), folder, f"{frame:04d}")
        frames.append(
            {"time_s": round(frame * FRAME_S, 3), "world_from_camera": pose.tolist(), "person": stance[:4]}
        )
    (width, height), focal = IMAGE_SIZE, float(focal_px(IMAGE_SIZE[0], hfov_deg))
    description = {
        "scene": scene.name,
        "camera_height_m": height_m,
        "hfov_deg": hfov_deg,
        "image_size": IMAGE_SIZE,
        "intrinsics": [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]],
        "frames": frames,
    }
    (folder / "trajectory.json").write_text(json.dumps(description))
    return index


def _track(scene: Scene, rng: Random) -> np.ndarray:
    """(N, 3) points a step apart along a smooth walk between two open spots that are far from each other."""
    walkable = scene.walkable
    reached = walkable.islands == walkable.islands[walkable.index(scene.start_position)]
    roomy = reached & (walkable.clearance_m > 0.45)
    field = walkable.field(rng.choice(walkable.points[roomy]), keep_clear=True)
    far = field.distances_m >= min(LONGEST_WALK_M, 0.8 * field.distances_m[roomy].max())
    path = field.path(rng.choice(walkable.points[roomy & far]), LONGEST_WALK_M)
    return resample(gaussian_filter1d(path, 4, axis=0, mode="nearest"), STEP_M)


def _save(view: View, folder: Path, name: str) -> None:
    assert view.rgb is not None
    images = {
        f"rgb/{name}.jpg": view.rgb,
        f"depth/{name}.png": np.round(view.depth_m * 1000).astype(np.uint16),
        f"person/{name}.png": view.category == CATEGORIES.index("person"),
    }
    for path, pixels in images.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / path, quality=95)
