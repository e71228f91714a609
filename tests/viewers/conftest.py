import numpy as np
import pytest
from navlens.recordings.geometry import camera_pose, pixel_rays, transform
from navlens.recordings.recording import Recording
from navlens.recordings.schema import Attention, Decision, FrameTokens, Header, MemoryChange, Step
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator

GRID = 12, 16


def record_walk(actions, instruction="Walk to the sofa", position=None, heading=None):
    """A walk whose estimates are exact. Of each past frame only patch 5 is kept, and 20 is attended most."""
    simulator = Simulator(load_scene("home:3"))
    simulator.reset(position, heading)
    agent_from_world = camera_pose(np.zeros(3), 0) @ np.linalg.inv(simulator.truth().world_from_camera)
    recording, size = Recording(Header(scene="home:3", token_labels=("wall", "sofa"))), GRID[0] * GRID[1]
    for index, action in enumerate(actions):
        truth, depth = simulator.truth(), simulator.view(64, 48, shaded=False).depth_m
        pose = agent_from_world @ truth.world_from_camera
        points = transform(pose, pixel_rays(48, 64, 90) * depth[..., None])[2::4, 2::4].astype(np.float32)
        leaving = np.arange((index - 1) * size, index * size, dtype=np.int32)[: size if index else 0]
        ids = np.r_[np.arange(index) * size + 5, index * size + np.arange(size)].astype(np.int32)
        weights, words = np.where(ids == index * size + 20, 0.3, 0.2 / (len(ids) - 1)), instruction.split()
        decision = Decision(
            action,
            np.eye(4, dtype=np.float32)[(list(actions[index:]) + [0] * 4)[:4]],
            depth,
            pose,
            FrameTokens(
                points, np.ones(GRID, np.float32), (np.arange(size) == 20).reshape(GRID).astype("u1")
            ),
            MemoryChange(
                leaving, np.where(leaving % size == 5, 1, 4).astype("u1"), np.full_like(leaving, -1)
            ),
            Attention(tuple(words), np.full(len(words), 0.5 / len(words)), ids, weights),
            scalars={"decide_ms": 12.0},
        )
        recording.append(Step(index, instruction, simulator.observe(), action, decision, truth))
        simulator.step(action)
    return recording


@pytest.fixture(scope="session")
def walk():
    return record_walk
