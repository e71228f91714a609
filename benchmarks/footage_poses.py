"""Odometry and DGFM against the recorded poses of RGB-D footage: python benchmarks/footage_poses.py FOLDER"""

# pyright: reportMissingImports=false

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from navlens.episodes.importing import import_footage
from navlens.episodes.surveying import Method
from navlens.importers.footage.finding import find_footage
from navlens.importers.footage.frames import Options
from navlens.recordings.recording import Recording


def errors(recording: Recording) -> dict[str, float]:
    """Trajectories are aligned by their first camera alone. A move is from one tracked step to the next."""
    steps = map(recording.without_image, range(len(recording)))
    pairs = {x.index: (x.truth.world_from_camera, recording.camera(x)) for x in steps if x.truth}
    tracked = [index for index, (_, estimate) in pairs.items() if estimate is not None]
    true, estimated = np.swapaxes([pairs[index] for index in tracked], 0, 1)
    off_m = np.linalg.norm((true[0] @ np.linalg.inv(estimated[0]) @ estimated - true)[:, :3, 3], axis=1)
    true_moves, moves = (np.linalg.inv(each[:-1]) @ each[1:] for each in (true, estimated))
    move_off_m = np.linalg.norm((moves - true_moves)[np.diff(tracked) == 1, :3, 3], axis=1)
    return {
        "steps lost": len(pairs) - len(tracked),
        "worst position error, m": off_m.max(),
        "final position error, m": off_m[-1],
        "median error of a move, m": float(np.median(move_off_m)),
        "moves more than 10 cm off": int((move_off_m > 0.1).sum()),
        "moves": len(move_off_m),
    }


if __name__ == "__main__":
    for method in ("odometry", "dgfm"):
        with tempfile.TemporaryDirectory() as folder:
            footage, started = find_footage(Path(sys.argv[1]))[0][1](Options()), time.perf_counter()
            recording = import_footage(footage, Path(folder) / "out.mcap", Method(method))
            figures = errors(recording) | {"seconds": time.perf_counter() - started}
        print(f"{method}: " + "; ".join(f"{name} {value:.3g}" for name, value in figures.items()))
