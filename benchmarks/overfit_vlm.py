"""Proves DyGeoVLN on a real pretrained VLM: it learns a few of the expert's episodes, and then walks them.

    python benchmarks/overfit_vlm.py OUT [--vlm MODEL] [--updates 150]

It prints each episode's scene and instruction. Type those into `navlens --agent OUT/weights` to watch it.
"""

# pyright: reportMissingImports=false

import argparse
from pathlib import Path
from random import Random

from navlens.agent.loading import load_agent
from navlens.agent.protocol import Agent
from navlens.episodes.loop import Episode
from navlens.episodes.scoring import ExpertAgent
from navlens.recordings.reader import open_recording
from navlens.recordings.recording import Recording
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.sim.tasks import HOME_SEEDS, sample_route
from navlens.sim.wording import Speaker
from navlens.training.command import Request, train
from navlens.training.tuning.vlm import UPDATES

HOMES, LENGTH_M = HOME_SEEDS["train"][:3], (1.6, 2.4)


def walk(simulator: Simulator, agent: Agent, instruction: str, path: Path | None = None) -> Recording:
    with Episode(simulator, agent, path, max_steps=40) as episode:
        episode.instruct(instruction)
        while not episode.stop_reason:
            episode.step()
    return episode.recording


def demonstration(home: int, folder: Path) -> Recording:
    path, rng, scene = folder / f"{home}.mcap", Random(home), load_scene(f"home:{home}")
    while not path.exists():
        if route := sample_route(scene, rng, False, LENGTH_M, (scene.start_position, scene.start_heading)):
            simulator = Simulator(scene)
            walk(simulator, ExpertAgent(simulator, route.goal), route.instruction(scene, Speaker(rng)), path)
    return open_recording(path)


def main(out: Path, vlm: str, updates: int) -> None:
    lessons = [demonstration(home, out / "episodes") for home in HOMES]
    if not (out / "weights").exists():
        request = Request("dygeovln", updates / UPDATES, {"vlm": vlm}, str(out / "episodes"), batch=1)
        print(train(request, out / "weights", out / "work"))
    for lesson in lessons:
        scene, instruction = lesson.header.scene, lesson[0].instruction
        own = walk(Simulator(load_scene(scene)), load_agent(str(out / "weights")), instruction)
        parting = own.first_other_action(lesson)
        outcome = "it acts as the expert" if parting is None else f"it parts from the expert at {parting}"
        print(f'{scene}, "{instruction}", {len(lesson)} steps: {outcome}')


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--vlm", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--updates", type=int, default=150)
    main(**vars(parser.parse_args()))
