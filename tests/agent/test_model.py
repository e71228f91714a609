import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from navlens.agent.checkpoint import CONFIG, WEIGHTS, load_checkpoint, save_checkpoint
from navlens.agent.dygeovln.concepts import Concepts
from navlens.agent.dygeovln.facts import Facts, to_indexes
from navlens.agent.dygeovln.memory import Memory
from navlens.agent.dygeovln.model import Model
from navlens.agent.dygeovln.motion import into_previous
from navlens.agent.dygeovln.percept import Percept, Pose
from navlens.agent.dygeovln.walk import ANCHORS, Walk
from navlens.agent.encoders import Frames
from navlens.agent.layers import from_patches, to_patches
from navlens.agent.settings import Settings
from navlens.agent.shapes import DEPTH_SIZE, TOKENS
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import camera_pose, transform

CONCEPTS = Concepts(("wall", "sofa", "person"), ("red",), ("kitchen",))


@pytest.fixture
def model():
    torch.manual_seed(0)
    return Model(CONCEPTS).requires_grad_(False)


def percept(motion=(0, 0, 0), depth_m=2.0):
    tokens = np.random.default_rng(hash(motion) % 100).random((TOKENS, CONCEPTS.width), np.float32)
    return Percept(np.array(motion, float), np.full(DEPTH_SIZE, depth_m), tokens, np.full(TOKENS, depth_m))


def decide(decoder, cache, walk, memory):
    inputs = walk.situation(memory.tokens.points, memory.frames) | {
        "facts": np.append(to_indexes(Facts("object", "sofa"), CONCEPTS), 1),
        "token_bias": np.zeros(len(cache) + ANCHORS, np.float32),
    }
    return decoder(cache[None], {name: torch.from_numpy(value)[None] for name, value in inputs.items()})


@pytest.mark.parametrize("pruning", [True, False])
def test_the_cache_decides_as_a_pass_from_scratch_does_at_every_step(model, pruning):
    decoder, walk, memory, seen = (
        model.decoder,
        Walk(CONCEPTS),
        Memory(Settings(window=2, pruning=pruning)),
        [],
    )
    for step in range(9):
        frame = percept((0.25, 0, 0.1 * step))
        seen.append(torch.from_numpy(frame.tokens))
        points = walk.advance(frame, 90, 1)
        memory.add(points, frame.token_depth_m, np.ones(TOKENS), decoder.read_tokens(seen[-1]).numpy())
        cached = decide(decoder, torch.from_numpy(memory.cache), walk, memory)
        fresh = decide(decoder, decoder.read_tokens(torch.cat(seen)[memory.tokens.ids]), walk, memory)
        torch.testing.assert_close(cached, fresh, atol=1e-4, rtol=1e-4)
    assert (len(memory.cache) < 9 * TOKENS) == pruning


@pytest.mark.parametrize("without", [None, "semantic", "geometry", "injection"])
def test_each_ablation_cuts_its_own_branch_and_no_other(without):
    torch.manual_seed(0)
    perception = Model(CONCEPTS, without).perception
    for weight in perception.parameters():
        weight.data += 0.02 * torch.randn_like(weight)
    seen = perception.see(Frames(torch.randn(1, TOKENS, 3, 384), torch.zeros(1, *DEPTH_SIZE, 3)), 90)
    seen = seen._replace(semantic=seen.semantic.detach().requires_grad_())
    perception(seen, seen).category_logits.square().sum().backward()
    assert (seen.semantic.grad is None) == (without == "semantic")
    assert (perception.align.weight.grad is None) == (without == "geometry")
    assert (perception.dgfm.patch_embedding.weight.grad is None) == (without in ("geometry", "injection"))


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


def test_a_checkpoint_reloads_and_a_broken_or_newer_one_is_refused(model, tmp_path):
    save_checkpoint(model.requires_grad_(True), tmp_path)
    loaded = load_checkpoint(tmp_path).model
    assert loaded.concepts == CONCEPTS
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=2e-3, rtol=2e-3)
    (tmp_path / WEIGHTS).write_bytes(b"junk")
    with pytest.raises(NavLensError, match="no NavLens checkpoint"):
        load_checkpoint(tmp_path)
    (tmp_path / CONFIG).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(NavLensError, match="format 2.*Upgrade"):
        load_checkpoint(tmp_path)
