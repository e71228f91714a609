from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import (
    AGENT_HELP,
    SCENE_HELP,
    Device,
    Habitat,
    Json,
    Seed,
    Settings,
    Up,
    UpAxis,
    parse_pairs,
    show,
)

if TYPE_CHECKING:
    from ...recordings.recording import Recording

ENDINGS = {
    "stop": "The agent stopped",
    "gave_up": "The agent could not find it, and gave up",
    "max_steps": "The agent ran out of steps",
}


def run(
    instruction: Annotated[str, typer.Argument(help='Where to go, such as "Walk to the sofa".')],
    scene: Annotated[str, typer.Option(help=SCENE_HELP)],
    agent: Annotated[str, typer.Option(help=AGENT_HELP)] = "dygeovln",
    people: Annotated[int, typer.Option(min=0, help="How many people walk about.")] = 0,
    max_steps: Annotated[int | None, typer.Option(min=1, help="200 by default.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="The recording. By default, a new one for the app.")
    ] = None,
    seed: Seed = 0,
    settings: Settings = None,
    up: Up = UpAxis.AUTO,
    habitat: Habitat = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Run and record one episode from the scene's start."""
    from ...agent.protocol import check_instruction
    from ...recordings.folders import new_recording_path
    from ...recordings.writer import refuse_existing

    instruction, overrides = check_instruction(instruction), parse_pairs(settings)
    out = out or new_recording_path(scene)
    refuse_existing(out)

    from tqdm import tqdm

    from ...agent.loading import load_agent
    from ...episodes.loop import MAX_STEPS, Episode
    from ...episodes.simulators import open_simulator, scene_warnings
    from ...sim.body import Body

    world = open_simulator(scene, Body(), up=up.value, habitat=habitat, people=people, seed=seed)
    with (
        closing(world),
        Episode(world, load_agent(agent, overrides), out, max_steps=max_steps or MAX_STEPS) as episode,
        tqdm(desc="Walking", unit=" steps", leave=False, disable=None) as progress,
    ):
        episode.instruct(instruction)
        while not episode.stop_reason:
            episode.step()
            progress.update()
    show(*walk_report(episode.recording, scene_warnings(world)), as_json)


def walk_report(recording: Recording, warnings: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The JSON and the lines that say how a simulated episode went."""
    truths = (recording.without_image(index).truth for index in range(len(recording)))
    path = [truth.position for truth in truths if truth]
    report = {
        "recording": recording.path and recording.path.absolute(),
        "steps": len(path),
        "stop_reason": recording.stop_reason,
        "path": path,
        "simulator": recording.header.simulator,
        "warnings": warnings,
    }
    ending = ENDINGS.get(str(recording.stop_reason), "The episode was ended")
    end = ", ".join(f"{value:.2f}" for value in path[-1])
    return report, [f"{ending} at ({end}), after {len(path)} steps.", f"Recorded to {recording.path}"]
