"""Records a made-up walk with every layer: python examples/record_an_agent.py walk.mcap [VIEWER]

It needs only `pip install ./recordings`. Replace `observe` and `decide` with your simulator and your model.
"""

# pyright: reportMissingImports=false

from __future__ import annotations

import sys

import numpy as np
from navlens.recordings import Recorder

INSTRUCTION, LENGTH_M = "Walk to the end of the corridor", 7.0


def observe(walked_m: float) -> tuple[np.ndarray, np.ndarray]:
    """A striped corridor, 2 m wide, through a 90 degree lens."""
    down, right = (np.mgrid[:240, :320] - np.array([119.5, 159.5])[:, None, None]) / 160
    depth_m = np.minimum(np.minimum(1 / abs(right), 1.25 / abs(down)), LENGTH_M - walked_m)
    stripes = (depth_m + walked_m) // 0.5 % 2
    return np.dstack([150 + 60 * stripes, 140 + 50 * stripes, 200 - 12 * depth_m]).astype(np.uint8), depth_m


def decide(depth_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of stop, forward, left and right, and a weight on each of 6 x 8 patches."""
    patches = depth_m.reshape(6, 40, 8, 40).mean(axis=(1, 3))
    stop = 1 / (1 + np.exp(4 * (depth_m.max() - 1.1)))
    return np.array([stop, 1 - stop, 0, 0]), np.exp(patches) / np.exp(patches).sum()


if __name__ == "__main__":
    viewer = sys.argv[2] if len(sys.argv) > 2 else None
    with Recorder(sys.argv[1], INSTRUCTION, viewer=viewer, agent="example", depth_unit="m") as recorder:
        for walked_m in np.arange(0, LENGTH_M, 0.25):
            rgb, depth_m = observe(walked_m)
            probs, attention = decide(depth_m)
            recorder.step(
                rgb=rgb,
                depth=depth_m,
                position=(0, 0, -walked_m),
                heading=0,
                action=probs.argmax(),
                action_probs=probs,
                attention=attention,
                scalars={"free_m": depth_m.max()},
            )
            if probs.argmax() == 0:
                break
