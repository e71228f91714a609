import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from navlens.agent.dygeovln import pi3
from navlens.agent.loading import load_agent
from navlens.agent.navid4d import config as navid4d_config
from navlens.agent.navid4d import model as navid4d
from navlens.agent.navid4d.agent import NaVid4D
from navlens.agent.settings import Settings
from navlens.agent.vlm import model as vlm
from navlens.agent.vlm.agent import VlmDyGeoVLN
from navlens.episodes.loop import Episode
from navlens.recordings.errors import NavLensError
from navlens.recordings.schema import Fate, Observation, is_kept
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.training.command import Request, train
from navlens.training.tuning import vlm as tuning
from PIL import Image
from safetensors.torch import load_file, save_file
from transformers import AutoImageProcessor, AutoModelForImageTextToText, AutoTokenizer

SIZE = {"image_width": 112, "image_height": 84}
FAMILIES = pytest.mark.parametrize("family", ["qwen", "smolvlm"])
REAL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def check_unchanged(name, frames, atol):
    """With new fusion and adapters, our path gives the logits that the VLM gives for the same chat."""
    model = vlm.Model(vlm.Config(vlm=name, **SIZE))
    native, tokenizer = (x.from_pretrained(name) for x in (AutoModelForImageTextToText, AutoTokenizer))
    chat = vlm.CHATS[native.config.model_type]
    tokens = torch.stack([model.see(frame) for frame in frames])
    fused = model.fusion(tokens, torch.randn(len(frames), 192, model.perception.dgfm.width))
    context = model.begin(model.language.pieces(" Go left").ids)
    model.show(context, np.arange(len(fused)), fused, tokens.shape[1:3])
    ours = model.language.head(model.ask(context)[1][0, -1])

    picture = tokenizer.decode([native.config.image_token_id]) * (len(fused) // len(frames))
    text = chat.head + " Go left" + (chat.opener + picture + chat.closer) * len(frames) + chat.tail
    inputs = tokenizer(text, add_special_tokens=False, return_tensors="pt")
    pictures = [
        Image.fromarray(frame).resize(list(SIZE.values()), Image.Resampling.BILINEAR) for frame in frames
    ]
    images = AutoImageProcessor.from_pretrained(name, backend="pil", do_image_splitting=False)
    inputs.update(images([pictures], return_tensors="pt"))
    inputs["mm_token_type_ids"] = (inputs["input_ids"] == native.config.image_token_id).int()
    torch.testing.assert_close(ours, native.float()(**inputs).logits[0, -1], atol=atol, rtol=0)


@FAMILIES
@torch.no_grad()
def test_zero_initialised_fusion_leaves_a_vlm_unchanged(tiny, lesson, family):
    check_unchanged(tiny[family], [lesson[0].rgb, lesson[3].rgb], 1e-4)


@pytest.mark.slow
@torch.no_grad()
def test_zero_initialised_fusion_leaves_the_real_smolvlm_unchanged(lesson):
    check_unchanged(REAL, [lesson[0].rgb, lesson[3].rgb], 1e-3)


@FAMILIES
@torch.no_grad()
def test_pruned_tokens_are_as_if_masked_in_place(tiny, lesson, family):
    model = vlm.Model(vlm.Config(vlm=tiny[family], **SIZE))
    tokens = torch.stack([model.see(lesson[index].rgb) for index in (0, 2, 4)])
    flat, grid = tokens.flatten(0, 2), tokens.shape[1:3]
    kept = np.flatnonzero(np.random.default_rng(0).random(len(flat)) < 0.5)
    pruned, whole = model.begin([5, 6]), model.begin([5, 6])
    model.show(pruned, kept, flat[kept], grid)

    read = whole.read
    shown = model.show(model.begin([5, 6]), np.arange(len(flat)), flat, grid)
    whole.read = lambda x, offsets: read(x, offsets, torch.tensor(np.isin(shown, [-1, *kept]))[None])
    model.show(whole, np.arange(len(flat)), flat, grid)
    assert len(pruned) == len(whole) - len(flat) + len(kept)
    torch.testing.assert_close(model.ask(pruned)[1], model.ask(whole)[1], atol=1e-4, rtol=0)


def test_a_vlm_learns_a_recording_and_then_walks_it(tiny, lesson, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "RATE", 5e-3)
    settings = {"vlm": tiny["qwen"]} | {key: str(size) for key, size in SIZE.items()}
    request = Request("dygeovln", 120 / tuning.UPDATES, settings, str(lesson.path), batch=1)
    train(request, tmp_path / "out", tmp_path / "work")
    with Episode(Simulator(load_scene("home:0")), load_agent(str(tmp_path / "out"))) as episode:
        episode.instruct("Walk on")
        assert [episode.step().action for _ in lesson] == [step.action for step in lesson]
    model = episode.agent._model  # it sees the very pixels that it learnt from, and not sharper ones
    learnt = model.see(lesson[0].rgb).float().norm(dim=2)
    np.testing.assert_allclose(episode.recording[0].decision.tokens.norms, learnt, rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vlm": "any", "compressed": "true"}, "compressed is no setting"),
        ({"window": "3"}, "window is no setting"),
        ({"lora": "8"}, "Add --set vlm="),
    ],
)
def test_training_refuses_settings_that_it_cannot_follow(tmp_path, settings, message):
    with pytest.raises(NavLensError, match=message):
        train(Request(settings=settings), tmp_path / "out", tmp_path / "work")


@pytest.mark.parametrize("compressed", [False, True])
def test_a_checkpoint_says_whether_its_vlm_learnt_from_compressed_pictures(tiny, reloaded, compressed):
    model = vlm.Model(vlm.Config(vlm=tiny["qwen"], **SIZE), compressed)
    assert reloaded(model).model.compressed is compressed


def test_a_vlm_attends_to_just_the_tokens_that_pruning_keeps(tiny, reloaded):
    checkpoint = reloaded(vlm.Model(vlm.Config(vlm=tiny["smolvlm"], **SIZE)))
    agent = VlmDyGeoVLN("tiny", checkpoint, Settings(window=1))
    with Episode(Simulator(load_scene("home:0")), agent) as episode:
        episode.instruct("Find <image> the bed")
        attention = [episode.step(0).decision.attention for _ in range(4)][-1]
    kept = is_kept(episode.recording.fates(-1))
    assert attention.token_ids.tolist() == np.flatnonzero(kept).tolist() and not kept.all()
    assert len(attention.word_weights) == 4 and 0 < attention.other_weight < 1


def test_pi3s_parts_are_loaded_and_the_rest_is_listed(tiny, lesson, tmp_path):
    torch.manual_seed(0)
    weights = pi3.Pi3(pi3.Size(64, 3, 2, 1, 32, 4)).state_dict()
    left = {"conf_decoder.projects.weight": torch.ones(1), "point_head.proj.bias": torch.ones(1)}
    save_file(weights | left, file := tmp_path / "model.safetensors")
    model = vlm.Model(vlm.Config(vlm=tiny["qwen"], pi3=str(file), **SIZE))
    assert model.not_inherited == sorted(left)
    torch.testing.assert_close(model.perception.dgfm.pi3.state_dict(), weights)
    glimpse = tuning.Stream(model, Settings(), 90).add(lesson[0].rgb)
    assert glimpse.geometry.shape == (192, 64) and glimpse.geometry.isfinite().all()

    save_file(left, file)
    with pytest.raises(NavLensError, match="no Pi3 checkpoint"):
        pi3.load_pi3(file)


def navid4d_settings(tiny):
    sizes = {"layers": "2", "split": "1", "rows": "2", "columns": "3", "width": "16"}
    return {"vit": tiny["clip"], "language_model": tiny["llama"]} | sizes


def test_navid4d_on_clip_and_llama_decides_in_chunks_as_it_is_trained(tiny, lesson, reloaded):
    torch.manual_seed(0)
    checkpoint = reloaded(navid4d.Model(navid4d_config.Config.parse(navid4d_settings(tiny))))
    model, agent = checkpoint.model, NaVid4D("tiny", checkpoint, navid4d_config.Settings())
    rgb, depth = (
        next(x for x in vit.modules() if isinstance(x, torch.nn.ModuleList))
        for vit in (model.encoder.rgb, model.encoder.depth)
    )
    assert rgb[0] is not depth[0] and rgb[1] is depth[1]

    frames = [np.asarray(Image.fromarray(step.rgb).resize((48, 32))) for step in lesson][:5]
    depth_m, decisions = np.linspace(1, 5, 5 * 48 * 64, dtype=np.float32).reshape(5, 48, 64), []
    for frame, far in zip(frames, depth_m, strict=True):
        before = decisions[-1].action if decisions else None
        decisions.append(agent.decide(Observation(frame, 90, "Go left", before, far)))
    assert [each.decided_at for each in decisions] == [None, 0, 0, 0, None]
    assert [each.action for each in decisions[:4]] == decisions[0].action_probs.argmax(1).tolist()
    attention = decisions[4].attention
    assert attention.pooled_weights.shape == (5, 5) and attention.depth_weights.shape == (2, 3)
    assert attention.shares(np.ones(30, bool)).sum() == pytest.approx(1) and attention.other_weight > 0
    assert set(decisions[4].memory.fates) == {Fate.POOLED}

    features = model.encoder(torch.tensor(np.array(frames)), torch.tensor(depth_m))[None]
    arrivals = torch.tensor([[navid4d_config.NO_ACTION, *(each.action for each in decisions[:4])]])
    viewing, asked = navid4d.Viewing(model, [model.language.pieces("Go left").ids]), [0, 4]
    viewing.remember(features, arrivals)  # the whole video, of which no step may see its future
    branches, states = viewing.look(features[:, asked], torch.tensor([asked]))
    expected = np.array([decisions[index].action_probs for index in asked])
    np.testing.assert_allclose(branches.act(states[:, -1], 4), expected, atol=1e-4)

    overruled = Observation(frames[0], 90, "Go left", (decisions[4].action + 1) % 4, depth_m[0])
    assert agent.decide(overruled).decided_at is None
    assert agent.decide(replace(overruled, instruction="Stop")).attention.pooled_weights.shape == (1, 5)


@pytest.mark.slow
def test_two_processes_train_navid4d_in_its_stages_with_their_freezing(tiny, tmp_path):
    settings = [f"--set={key}={value}" for key, value in navid4d_settings(tiny).items()]
    command = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--no-python",
    ]
    command += [
        os.path.join(os.path.dirname(sys.executable), "navlens"),
        "train",
        "--agent=navid4d",
        *settings,
    ]
    command += ["--scale=0.0002", "--batch=1", "--precision=bf16", "--out=out", "--work=work", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["checkpoint"] == "out"
    parts = {
        stage: {
            name.split(".")[1]
            for name in load_file(tmp_path / f"work/{stage}.safetensors")
            if "probes" not in name
        }
        for stage in ("projector", "encoder", "tuning", "dagger")
    }
    assert list(parts.values()) == [{"projector"}, {"encoder", "projector"}, *[{"language", "projector"}] * 2]
    assert load_agent(str(tmp_path / "out")).needs_depth
