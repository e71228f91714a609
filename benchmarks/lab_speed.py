"""How long the pruning lab takes to prune 200 frames anew: python benchmarks/lab_speed.py"""

# pyright: reportMissingImports=false

import timeit

from navlens.agent.loading import load_agent
from navlens.agent.settings import Settings
from navlens.episodes.lab import FIXED_GRID, Lab
from navlens.episodes.loop import Episode
from navlens.recordings.schema import Action
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator

FRAMES = 200
GOALS = "Find the fridge", "Find the bed", "Find the toilet", "Find the sofa"
CHOICES = {
    "the defaults": {},
    "no budget": {"budget": None},
    "the fixed grid": FIXED_GRID,
    "0.1 m voxels, K = 4, no budget": {"voxel_m": 0.1, "top_k": 4, "budget": None},
}

if __name__ == "__main__":
    episode = Episode(Simulator(load_scene("home:11")), load_agent())
    for number in range(FRAMES):
        if number == 0 or episode.stop_reason:
            episode.instruct(GOALS[number % len(GOALS)])
            episode.step(Action.LEFT)
        else:
            episode.step()
    for name, changes in CHOICES.items():
        settings = Settings().model_copy(update=changes)
        times = timeit.repeat(lambda x=settings: Lab(episode.recording, x).census(FRAMES - 1), number=1)
        print(f"{name}: {1000 * sorted(times)[len(times) // 2]:.0f} ms")
