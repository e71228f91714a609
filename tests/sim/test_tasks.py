import gzip
import json
import re
from random import Random

import numpy as np
import pytest
from navlens.recordings.errors import NavLensError
from navlens.recordings.schema import Action
from navlens.sim.expert import Expert
from navlens.sim.loading import load_scene
from navlens.sim.references import Reference, could_mean, fitting
from navlens.sim.routes import Leg
from navlens.sim.scene import Door, Item
from navlens.sim.simulator import Simulator
from navlens.sim.tasks import SUITES, benchmark_task, sample_route, suggestions
from navlens.sim.wording import Speaker


def sample_routes(count, is_search=False):
    rng = Random(0)
    for index in range(count):
        scene = load_scene(f"home:{1_000_000 + index // 25}")
        if route := sample_route(scene, rng, is_search, (3, 15)):
            yield scene, route


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("index", range(4))
def test_the_expert_stops_at_the_goal_in_a_home_that_is_not_trained_on(suite, index):
    task = benchmark_task(suite, 0, index)
    assert int(task.scene.removeprefix("home:")) < 1_000_000
    assert bool(re.search("person|someone", task.instruction)) == (task.people > 0) == (suite == "crowd")
    simulator = Simulator(
        load_scene(task.scene), people=task.people, seed=task.seed, people_near=task.reference_path
    )
    simulator.reset(task.start_position, task.start_heading)
    expert = Expert(simulator, task.goal)
    assert (3 if suite == "search" else 5) <= expert.to_goal.distance(task.start_position) <= 15
    for _ in range(200):
        if (action := expert.act()) == Action.STOP:
            break
        simulator.step(action)
    assert action == Action.STOP
    assert expert.to_goal.distance(simulator.truth().position) < 1.5


def test_a_task_is_a_function_of_its_suite_seed_and_index():
    a, b, c = (benchmark_task("routes", seed, 3) for seed in (5, 5, 6))
    assert (a.scene, a.instruction) == (b.scene, b.instruction) != (c.scene, c.instruction)
    with pytest.raises(NavLensError, match="routes, search, crowd"):
        benchmark_task("maze", 0, 0)


@pytest.mark.parametrize("is_search", [False, True])
def test_what_is_said_fits_the_target_alone(is_search):
    for scene, route in sample_routes(75, is_search):
        for leg, said in zip(route.legs[-len(route.references) :], route.references, strict=True):
            if isinstance(leg.target, Door):
                like = [door for door in scene.doors if leg.room in door.rooms and door is not leg.entry]
            else:
                like = [item for item in scene.items if could_mean(leg.target, item)]
                like = [item for item in like if is_search or item.room == leg.room]
            meant = fitting(scene, leg, like, said)
            if said.order:
                meant = [meant[{"nearest": 0, "second": 1, "farthest": -1}[said.order]]]
            assert meant == [leg.target]


def test_left_is_the_walkers_left():
    west, east = (Item("lamp", "red", 0, np.array([x, 0, -1.0]), np.ones(3)) for x in (-2, 2))
    leg = Leg(0, np.zeros(3), 0.0, None, west, np.zeros((1, 3)))
    assert fitting(load_scene("home:0"), leg, [west, east], Reference(direction="left")) == [west]


def test_routes_use_every_spatial_relation_and_no_instruction_is_r2rs(shared_data):
    routes = list(sample_routes(300))
    said = [reference for _, route in routes for reference in route.references]
    used = {reference.order for reference in said} | {r.relation.name for r in said if r.relation}
    assert used >= {"nearest", "farthest", "second", "between", "left of"}
    with gzip.open(shared_data("r2r-ce") / "R2R_VLNCE_v1-3/val_unseen/val_unseen.json.gz") as file:
        theirs = {
            episode["instruction"]["instruction_text"].strip() for episode in json.load(file)["episodes"]
        }
    assert not theirs & {route.instruction(scene, Speaker(Random(0))) for scene, route in routes}


@pytest.mark.parametrize("suite", SUITES)
def test_unseen_wording_changes_the_words_alone(suite):
    usual, unseen = (benchmark_task(suite, 0, 1, "validation", is_unseen) for is_unseen in (False, True))
    assert usual.instruction != unseen.instruction and "{" not in unseen.instruction
    assert (usual.scene, usual.people, usual.seed) == (unseen.scene, unseen.people, unseen.seed)
    assert np.array_equal(usual.reference_path, unseen.reference_path)


@pytest.mark.parametrize("seed", range(3))
def test_a_home_has_three_different_suggestions(seed):
    scene = load_scene(f"home:{seed}")
    assert len(set(suggestions(scene, scene.start_position, scene.start_heading))) == 3
