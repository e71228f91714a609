import json
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from navlens.agent.checkpoint import CONFIG, WEIGHTS, Model, load_checkpoint, save_checkpoint
from navlens.agent.concepts import Concepts
from navlens.agent.encoders import Frames
from navlens.agent.layers import from_patches, to_patches
from navlens.agent.memory import Memory
from navlens.agent.motion import into_previous
from navlens.agent.settings import Settings
from navlens.agent.shapes import DEPTH_SIZE, TOKENS
from navlens.agent.walk import Percept, Pose, Walk
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import camera_pose, transform

CONCEPTS = Concepts(("wall", "sofa"), ("red",), ("kitchen",))


@pytest.fixture
def model():
    torch.manual_seed(0)
    return Model(CONCEPTS).requires_grad_(False)


def percept(motion=(0, 0, 0), depth_m=2.0):
    tokens = np.random.default_rng(hash(motion) % 100).random((TOKENS, CONCEPTS.width), np.float32)
    return Percept(np.array(motion, float), np.full(DEPTH_SIZE, depth_m), tokens, np.full(TOKENS, depth_m))


def decide(decoder, words, cache, walk, memory, padding=0):
    inputs = walk.situation() | {
        "points": walk.pose.localise(memory.tokens.points),
        "ages": memory.ages.astype(np.float32),
        "token_bias": np.zeros(len(cache), np.float32),
        "word_bias": np.array([0] * (words.shape[1] - padding) + [-1e4] * padding, np.float32),
    }
    batch = {name: torch.from_numpy(value)[None] for name, value in inputs.items()}
    return decoder(decoder.read_words(words), cache[None], batch)


def test_the_cache_decides_as_a_pass_from_scratch_does_after_evictions(model):
    decoder, walk, memory, seen = model.decoder, Walk(), Memory(Settings(window=2)), []
    for step in range(9):
        frame = percept((0.25, 0, 0.1 * step))
        seen.append(torch.from_numpy(frame.tokens))
        points = walk.advance(frame, 90, 1)
        memory.add(points, frame.token_depth_m, np.ones(TOKENS), decoder.read_tokens(seen[-1]).numpy())
    assert len(memory.cache) < 9 * TOKENS
    words = torch.randn(1, 7, 384)
    cached = decide(decoder, words, torch.from_numpy(memory.cache), walk, memory)
    fresh = decide(decoder, words, decoder.read_tokens(torch.cat(seen)[memory.tokens.ids]), walk, memory)
    torch.testing.assert_close(cached.action_logits, fresh.action_logits)
    padded = torch.cat([words, torch.zeros(1, 3, 384)], 1)
    in_a_batch = decide(decoder, padded, torch.from_numpy(memory.cache), walk, memory, padding=3)
    torch.testing.assert_close(cached.action_logits, in_a_batch.action_logits)


def test_the_point_map_and_the_geometry_branch_start_by_adding_nothing(model):
    perception = model.perception
    levels, colors = torch.randn(1, TOKENS, 3, 80), torch.zeros(1, *DEPTH_SIZE, 3)
    a, b = (perception.dgfm.encode(levels, torch.rand(1, *DEPTH_SIZE, 3), colors).tokens for _ in range(2))
    torch.testing.assert_close(a, b)
    x, y = (perception.see(Frames(torch.randn(1, TOKENS, 3, 384), colors), 90) for _ in range(2))
    torch.testing.assert_close(perception(x, x).category_logits, perception(x, y).category_logits)


def test_patches_are_row_major_and_invertible():
    image = torch.zeros(*DEPTH_SIZE, 2)
    image[9, 62, 1] = 1
    assert to_patches(image).sum(-1).argmax() == 2 * 16 + 15
    assert torch.equal(from_patches(to_patches(image)), image)


@given(st.tuples(*[st.floats(-1, 1)] * 3), st.floats(-4, 4))
def test_the_camera_head_and_the_walk_agree_on_what_a_motion_means(motion, heading):
    before = Pose(np.array([1.0, 0, 2]), heading)
    point = np.array([0.3, -0.5, 2.0])
    in_previous = into_previous(torch.from_numpy(point), torch.tensor(motion, dtype=torch.float64)).numpy()
    expected = transform(camera_pose(*before.moved(np.array(motion))), point)
    np.testing.assert_allclose(transform(camera_pose(*before), in_previous), expected, atol=1e-6)


def test_a_wall_that_left_the_view_stays_in_the_scan():
    walk = Walk()
    walk.advance(percept(depth_m=1.0), 90, None)
    walk.advance(percept((0, 0, math.pi / 2), depth_m=9.0), 90, 2)
    now, remembered = walk.situation()["scan_m"]
    assert remembered[27] == pytest.approx(1.0, abs=0.01)  # to the right
    assert now[27] == remembered[9] == 3.0


def test_a_checkpoint_reloads_and_a_broken_or_newer_one_is_refused(model, tmp_path):
    save_checkpoint(model, tmp_path)
    loaded = load_checkpoint(tmp_path).model
    assert loaded.concepts == CONCEPTS
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=2e-3, rtol=2e-3)
    (tmp_path / WEIGHTS).write_bytes(b"junk")
    with pytest.raises(NavLensError, match="no NavLens checkpoint"):
        load_checkpoint(tmp_path)
    (tmp_path / CONFIG).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(NavLensError, match="format 2.*Upgrade"):
        load_checkpoint(tmp_path)
