"""The input of the speed rows: the agent's own walk of any length, in a home that nothing was tuned on."""

# pyright: reportMissingImports=false

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from navlens.agent.loading import load_agent
from navlens.episodes.loop import Episode
from navlens.recordings.codec import StoredStep
from navlens.recordings.reader import open_recording
from navlens.recordings.schema import Step
from navlens.recordings.writer import Writer
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from tqdm import tqdm

HOME, LONGEST = "home:4711", 5000


def new_episode(path: Path | None = None, home: str = HOME, **settings: str) -> Episode:
    return Episode(Simulator(load_scene(home)), load_agent("dygeovln", settings), path, max_steps=LONGEST)


def errands(episode: Episode) -> Iterator[str]:
    """Each room in turn, for ever."""
    return (f"Go to the {room.name}." for room in cycle(episode.simulator.scene.rooms[::-1]))


def walk(episode: Episode) -> Iterator[Step]:
    """Whenever the agent stops, it gets the next errand."""
    for errand in errands(episode):
        episode.instruct(errand)
        while not episode.stop_reason:
            yield episode.step()


def recorded(work: Path, steps: int) -> Path:
    """A recording of the first so many steps, made once."""
    path, partial = work / f"walk-{steps}.mcap", work / f"walk-{steps}.partial"
    if path.exists():
        return path
    partial.unlink(missing_ok=True)
    if steps == LONGEST:
        with new_episode(partial) as episode:
            for _ in tqdm(islice(walk(episode), steps), "Walking", steps, mininterval=10):
                pass
    else:
        whole = open_recording(recorded(work, LONGEST))
        writer = Writer(partial, whole.header)
        for step in islice(whole, steps):
            writer.append(StoredStep.of(step))
        writer.close("user")
    return partial.replace(path)
