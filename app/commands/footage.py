from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...agent.real import DEPTH_MODEL
from ...recordings.errors import NavLensError
from .options import AGENT_HELP, DepthModel, Device, Hfov, Json, Settings, parse_pairs, show

MOST_SEQUENCES = 20


class Pose(StrEnum):
    AUTO = "auto"
    ODOMETRY = "odometry"
    DGFM = "dgfm"
    NONE = "none"


def import_footage(
    path: Annotated[Path, typer.Argument(help="A video, a bag, or a folder of frames or of trajectories.")],
    out: Annotated[
        Path | None, typer.Option(help="The recording. By default, a new one for the app.")
    ] = None,
    instruction: Annotated[str | None, typer.Option(help="In place of the footage's own.")] = None,
    agent: Annotated[str | None, typer.Option(help=f"Record what it would do. {AGENT_HELP}")] = None,
    settings: Settings = None,
    pose: Annotated[
        Pose, typer.Option(case_sensitive=False, help="auto takes recorded poses, or else odometry.")
    ] = Pose.AUTO,
    depth_model: DepthModel = DEPTH_MODEL,
    depth_unit: Annotated[
        float | None, typer.Option(min=1e-6, max=100, help="The metres that a depth of 1 stands for.")
    ] = None,
    hfov: Hfov = None,
    every: Annotated[int, typer.Option(min=1, max=10**6, help="Take one frame in so many.")] = 1,
    episode: Annotated[str | None, typer.Option(help="Only the sequence of this name or number.")] = None,
    topic: Annotated[str | None, typer.Option(help="A bag's colour pictures.")] = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Turn footage into a recording. Of several sequences, the first goes to --out and the rest beside it."""
    from tqdm import tqdm

    from ...agent.loading import load_agent
    from ...agent.protocol import check_instruction
    from ...episodes import importing
    from ...episodes.surveying import Method
    from ...importers.footage.finding import find_footage
    from ...importers.footage.frames import Options
    from ...recordings.folders import new_recording_path
    from ...recordings.writer import refuse_existing

    if settings and not agent:
        raise NavLensError("--set changes an agent's settings. Add --agent.")
    instruction = instruction and check_instruction(instruction)
    found = find_footage(path, episode)
    if len(found) > MOST_SEQUENCES:
        raise NavLensError(
            f"{path} holds {len(found):,} sequences. Choose one, such as --episode {found[0][0]}."
        )
    outs = [_beside(out, n) if out else new_recording_path(name) for n, (name, _) in enumerate(found, 1)]
    for each in outs:
        refuse_existing(each)
    watching = load_agent(agent, parse_pairs(settings)) if agent else None
    made, warnings = [], []
    for (name, read), each in zip(found, outs, strict=True):
        try:
            footage = read(Options(topic, depth_unit))
            footage.instruction, footage.lens = instruction or footage.instruction, hfov or footage.lens
            total = footage.count and -(-footage.count // every)
            with tqdm(desc=name, total=total, unit=" frames", leave=False, disable=None) as bar:
                method = Method(pose.value, depth_model)
                recording = importing.import_footage(
                    footage, each, method, watching, every, lambda _: bar.update()
                )
        except NavLensError as error:
            if len(found) == 1:
                raise
            warnings.append(f"{name} was left out: {error}")
            continue
        made.append({"name": name, "recording": each.absolute(), "steps": len(recording)})
        own = [text for text in recording.warnings if not any(text in known for known in warnings)]
        warnings += [f"{name}: {text}" if len(found) > 1 else text for text in own]
    if not made:
        raise NavLensError(" ".join(warnings))
    lines = [f"{each['name']}: {each['steps']} steps, recorded to {each['recording']}" for each in made]
    report = {"recording": made[0]["recording"], "steps": made[0]["steps"], "recordings": made}
    show(report | {"warnings": warnings}, lines, as_json)


def _beside(out: Path, number: int) -> Path:
    return out if number == 1 else out.with_stem(f"{out.stem}-{number}")
