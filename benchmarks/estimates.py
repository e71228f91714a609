"""How good the agent's depth and pose were in an evaluation without people, and how much it pruned.

navlens eval --out runs/routes && python benchmarks/estimates.py runs/routes
"""

# pyright: reportMissingImports=false

import json
import sys
from pathlib import Path

import numpy as np
from navlens.recordings.reader import open_recording
from navlens.recordings.schema import Fate, is_kept
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator


def measure(path: Path) -> dict[str, float]:
    recording = open_recording(path)
    steps = [recording.without_image(index) for index in range(len(recording))]
    simulator, depth_errors = Simulator(load_scene(recording.header.scene)), []
    for step in steps:
        simulator.reset(step.truth.position, step.truth.heading)
        true_m = simulator.view(*step.decision.depth_m.shape[::-1], shaded=False).depth_m
        depth_errors.append(np.mean(np.abs(step.decision.depth_m[true_m > 0] / true_m[true_m > 0] - 1)))
    first, last = steps[0], steps[-1]
    world_from_agent = first.truth.world_from_camera @ np.linalg.inv(first.decision.agent_from_camera)
    drift = (world_from_agent @ last.decision.agent_from_camera - last.truth.world_from_camera)[:3, 3]
    length_m = np.linalg.norm(np.diff([step.truth.position for step in steps], axis=0), axis=1).sum()
    fates = recording.fates(len(steps) - 1)
    history = fates[fates != Fate.WINDOW]
    return {
        "depth_abs_rel": float(np.mean(depth_errors)),
        "drift_share_of_path": float(np.linalg.norm(drift) / length_m) if length_m else np.nan,
        "share_of_history_pruned": float(1 - is_kept(history).mean()) if len(history) else np.nan,
        "decide_ms": float(np.median([step.decision.scalars["decide_ms"] for step in steps])),
    }


if __name__ == "__main__":
    episodes = [measure(path) for path in sorted(Path(sys.argv[1]).glob("episodes/*.mcap"))]
    means = {name: round(np.nanmean([episode[name] for episode in episodes]), 4) for name in episodes[0]}
    print(json.dumps({"episodes": len(episodes), **means}))
