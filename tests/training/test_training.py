import json
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from navlens.agent.dygeovln.facts import to_indexes
from navlens.agent.dygeovln.model import Model
from navlens.agent.loading import load_agent
from navlens.agent.shapes import COLUMNS, ROWS
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import heading_of
from navlens.recordings.schema import Observation
from navlens.sim import phrases, unseen_phrases
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.training.command import Request, train
from navlens.training.dygeovln.imitation import Classroom, draw, imitation_losses
from navlens.training.labels import CONCEPTS, label_frame
from navlens.training.muon import orthogonalised
from navlens.training.optimiser import Stage
from navlens.training.sayings import TABLES, WIDE_BOOK, sample_saying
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
        losses = imitation_losses(decoder, draw(classroom.lessons, 32, rng))
        totals.append(sum(losses.values()).item())
        stage.update(losses)
    assert np.mean(totals[-5:]) < 0.7 * np.mean(totals[:5])


@given(st.integers(0, 2**32))
def test_every_word_of_a_saying_belongs_to_a_leg_and_legs_come_in_order(seed):
    saying = sample_saying(Random(seed))
    assert len(saying.word_legs) == len(saying.words)
    assert saying.word_legs == sorted(saying.word_legs)
    assert set(saying.word_legs) == set(range(len(saying.legs)))
    assert not any("{" in word for word in saying.words)
    for facts in saying.legs:
        assert len(to_indexes(facts, CONCEPTS)) == len(facts)


def forms(table):
    return {form for part in table.values() for form in part} if isinstance(table, dict) else set(table)


@pytest.mark.parametrize("name", sorted(set(TABLES) - {"SYNONYMS"}))
def test_the_reader_never_trains_on_a_form_of_the_unseen_wording(name):
    unseen = forms(getattr(unseen_phrases, name)) - forms(getattr(phrases, name))
    assert not unseen & forms(getattr(WIDE_BOOK, name))


@pytest.mark.parametrize("shape", [(48, 96), (96, 48)])
def test_muon_evens_out_the_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(torch.randn(2, *shape)).float())
    assert 0.6 < values.min() < values.max() < 1.3


@pytest.mark.slow
def test_training_writes_a_checkpoint_that_runs_and_resumes_without_redoing_work(tmp_path):
    out, work = tmp_path / "out", tmp_path / "work"
    with pytest.raises(NavLensError, match="mistyped"):
        train(Request("navid4d", settings={"vit": str(tmp_path / "mistyped")}), out, work)
    train(Request(scale=0.0005), out, work)
    agent = load_agent(str(out))
    frame = Simulator(load_scene("home:0")).observe()
    assert agent.decide(Observation(frame, 90, "Find the bed", None)).action_probs.shape == (4, 4)

    weights, log = (out / "weights.safetensors").read_bytes(), (work / "decoder.jsonl").read_text()
    train(Request(scale=0.0005), tmp_path / "again", work)
    assert (tmp_path / "again/weights.safetensors").read_bytes() == weights
    assert (work / "decoder.jsonl").read_text() == log
    assert json.loads(log.splitlines()[-1])["updates"] == 4
    with pytest.raises(NavLensError, match="with scale 0.0005"):
        train(Request(scale=0.5), tmp_path / "larger", work)
    with pytest.raises(NavLensError, match="already holds weights"):
        train(Request(scale=0.0005), out, work)
