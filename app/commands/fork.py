from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...recordings.errors import NavLensError
from .options import Device, Json, Settings, parse_pairs, show
from .run import walk_report

MOST_TOKENS = 1_000_000


class Move(StrEnum):
    """In the order of `Action`."""

    STOP = "stop"
    FORWARD = "forward"
    LEFT = "left"
    RIGHT = "right"


def fork(
    file: Annotated[Path, typer.Argument(help="A recording of the built-in simulator.")],
    step: Annotated[int, typer.Option(help="The first step that may differ.")],
    instruction: Annotated[str | None, typer.Option(help="Other words, given at that step.")] = None,
    action: Annotated[Move | None, typer.Option(case_sensitive=False, help="Force it at that step.")] = None,
    settings: Settings = None,
    remove: Annotated[str, typer.Option(metavar="IDS", help="Hide these tokens, such as 7,192-383.")] = "",
    restore: Annotated[str, typer.Option(metavar="IDS", help="Put these tokens back, for good.")] = "",
    true_depth: Annotated[bool, typer.Option("--true-depth", help="Hand the agent the true depth.")] = False,
    true_pose: Annotated[bool, typer.Option("--true-pose", help="Hand the agent its true pose.")] = False,
    no_people: Annotated[bool, typer.Option("--no-people", help="Take everyone out of the scene.")] = False,
    agent: Annotated[str | None, typer.Option(help="The recording's checkpoint folder, if it moved.")] = None,
    out: Annotated[Path | None, typer.Option(help="The branch. By default, a new one for the app.")] = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Replay an episode from a step with a change, into a recording of its own."""
    from tqdm import tqdm

    from ...recordings.folders import new_recording_path
    from ...recordings.reader import open_recording
    from ...recordings.schema import Change
    from ...recordings.writer import refuse_existing

    forced = None if action is None else list(Move).index(action)
    edits = parse_pairs(settings), _ids(remove), _ids(restore)
    change = Change(step, instruction, forced, *edits, true_depth, true_pose, no_people)
    original = open_recording(file)
    out = out or new_recording_path(original.header.scene, f"fork-{step}")
    refuse_existing(out)

    from ...episodes.replay import Replay

    replay = Replay(original, agent)
    with tqdm(desc="Replaying", unit=" steps", leave=False, disable=None) as progress:
        branch = replay.fork(change, out, lambda _: progress.update())
    report, lines = walk_report(branch, [*original.warnings, *replay.warnings])
    parts_at = branch.first_other_action(original)
    course = (
        "It acts as the original does."
        if parts_at is None
        else f"It parts from the original at step {parts_at}."
    )
    show(
        report | {"parts_at": parts_at},
        [f"From step {step}: {branch.header.changes[-1]}.", course, *lines],
        as_json,
    )


def _ids(text: str) -> tuple[int, ...]:
    try:
        ends = [[int(end) for end in part.split("-", 1)] for part in text.replace(",", " ").split()]
    except ValueError:
        raise NavLensError(f"{text!r} is no list of token ids. Give them like this: 7,192-383.") from None
    spans = [range(min(each), max(each) + 1) for each in ends]
    if sum(span.stop - span.start for span in spans) > MOST_TOKENS:
        raise NavLensError(f"That is more than {MOST_TOKENS:,} tokens. Name fewer.")
    return tuple(sorted({token for span in spans for token in span}))
