"""One planted token, on a grid that is not square, after the agent's own pruning."""

import numpy as np
import pytest
from navlens.agent.dygeovln.memory import Memory
from navlens.agent.settings import Settings
from navlens.recordings.geometry import camera_pose, transform, unproject
from navlens.recordings.recording import Recording
from navlens.recordings.schema import Attention, Decision, FrameTokens, Header, Step
from navlens.viewers import panels, pictures
from navlens.viewers.focus import Focus, Look
from navlens.viewers.picking import Targets, pick
from navlens.viewers.track import Track
from navlens.viewers.viser_tokens import most_attended

ROWS, COLUMNS, PATCH_PX, STEPS = 5, 8, 20, 12
ROW, COLUMN, RED = 1, 6, (255, 0, 0)


def planted(hot_frame):
    """Before a wall 3 m away. One patch of one frame is red and 1 m away, and its row of the cache is hot."""
    recording, memory = Recording(Header()), Memory(Settings(window=2, keep_ratio=0, smoothing=False))
    for index in range(STEPS):
        rgb = np.full((ROWS * PATCH_PX, COLUMNS * PATCH_PX, 3), 90, np.uint8)
        depth_m, heat = np.full((ROWS, COLUMNS), 3, np.float32), np.zeros((ROWS, COLUMNS), np.float32)
        if index == hot_frame:
            depth_m[ROW, COLUMN], heat[ROW, COLUMN] = 1, 1
            rgb.reshape(ROWS, PATCH_PX, COLUMNS, PATCH_PX, 3)[ROW, :, COLUMN] = RED
        pose = camera_pose(np.zeros(3), 0)
        points, norms = transform(pose, unproject(depth_m, 90)).astype(np.float32), np.ones_like(heat)
        change = memory.add(points.reshape(-1, 3), depth_m.ravel(), norms.ravel(), heat.reshape(-1, 1))
        attention = Attention((), np.zeros(0), memory.tokens.ids, memory.cache[:, 0])
        decision = Decision(1, None, depth_m, pose, FrameTokens(points, norms), change, attention)
        recording.append(Step(index, rgb=rgb, decision=decision))
    track = Track(recording)
    track.catch_up()
    return Focus.plain(track, STEPS - 1, Look(frozenset(["patch-attention"])))


@pytest.mark.parametrize("hot_frame", [3, STEPS - 1])
def test_attention_lands_on_the_right_patch_and_the_right_point(hot_frame):
    focus = planted(hot_frame)
    (token,), _ = most_attended(focus)
    assert token == (hot_frame * ROWS + ROW) * COLUMNS + COLUMN
    assert focus.decision.attention.token_weights.argmax() != token  # pruning has moved it in the cache
    # The patch is 2.5 and 1 patches off the axis, at a focal length of 4. The camera is 1.25 m up.
    assert focus.points[token] == pytest.approx([2.5 / 4, 1.25 + 1 / 4, -1], abs=1e-5)
    (row,) = panels.most_attended_rows(focus, 5)
    assert row["frame"] == hot_frame and row["is_kept"]
    crop = pictures.token_crop(
        focus.track.recording[hot_frame].rgb, (ROWS, COLUMNS), token % focus.frame_size
    )
    assert crop.getpixel((22, 22)) == pytest.approx(RED, abs=12)
    eye = np.array([0, 1.25, 0])
    everything = [Targets("token", np.arange(len(focus.points)), focus.points + [0.3, 0, 0])]
    assert pick(everything, eye, focus.points[token] + [0.3, 0, 0] - eye, 0.6) == ("token", token)


def test_only_the_hot_patch_of_the_camera_is_tinted():
    green = np.asarray(pictures.camera(planted(STEPS - 1)))[30::60, 30::60, 1]
    assert np.argwhere(green > 120).tolist() == [[ROW, COLUMN]]
    assert np.asarray(pictures.camera(planted(3)))[..., 1].max() < 120
