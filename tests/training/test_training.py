import json

import numpy as np
import pytest
import torch
from navlens.agent.checkpoint import Model
from navlens.agent.loading import load_agent
from navlens.agent.shapes import COLUMNS, ROWS
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import heading_of
from navlens.recordings.schema import Observation
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.training.command import train
from navlens.training.imitation import Classroom, imitation_losses
from navlens.training.labels import CONCEPTS, label_frame
from navlens.training.optimiser import Stage
from navlens.training.senses import NoisyLabels


def test_a_patch_that_looks_through_a_doorway_is_labelled_with_it():
    scene = load_scene("home:2000000")
    door, simulator = scene.doors[0], Simulator(scene)
    simulator.reset(door.center - 0.9 * door.normal, float(heading_of(door.normal)))
    labels, middle = label_frame(simulator), ROWS // 2 * COLUMNS + COLUMNS // 2
    assert labels.doors[middle] == 0
    assert labels.doors[middle - COLUMNS // 2] != 0
    assert labels.doorway_depth_m[middle] == pytest.approx(0.9, abs=0.05)


def test_the_decoder_learns_a_lesson(tmp_path):
    torch.manual_seed(0)
    decoder, rng = Model(CONCEPTS).decoder, np.random.default_rng(0)
    classroom = Classroom(decoder, "test", lambda: NoisyLabels(rng), 1, per_home=1)
    while not classroom.lessons:
        classroom.step(teacher_share=1)
    stage, totals = Stage("decoder", decoder, 40, 2e-3, tmp_path), []
    for _ in stage:
        losses = imitation_losses(decoder, classroom.lessons * 4, rng)
        totals.append(sum(losses.values()).item())
        stage.update(losses)
    assert np.mean(totals[-5:]) < 0.7 * np.mean(totals[:5])


def test_training_writes_a_checkpoint_that_runs_and_resumes_without_redoing_work(tmp_path):
    out, work = tmp_path / "out", tmp_path / "work"
    train(out, work, scale=0.0005)
    agent = load_agent(str(out))
    frame = Simulator(load_scene("home:0")).observe()
    assert agent.decide(Observation(frame, 90, "Find the bed", None)).action_probs.shape == (4, 4)

    weights, log = (out / "weights.safetensors").read_bytes(), (work / "decoder.jsonl").read_text()
    train(tmp_path / "again", work, scale=0.0005)
    assert (tmp_path / "again/weights.safetensors").read_bytes() == weights
    assert (work / "decoder.jsonl").read_text() == log
    assert json.loads(log)["updates"] == 4
    with pytest.raises(NavLensError, match="another scale"):
        train(tmp_path / "larger", work, scale=0.5)
    with pytest.raises(NavLensError, match="already holds weights"):
        train(out, work, scale=0.0005)
