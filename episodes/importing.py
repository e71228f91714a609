"""Footage to a recording."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..agent.protocol import Agent
from ..importers.footage.frames import Footage
from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from .surveying import Method
from .watching import ASSUMED_FOV_DEG, Watcher

MAX_STEPS = 10_000
ROOM_M = 0.15, 12.0  # the median depth of an indoor picture


def import_footage(
    footage: Footage,
    path: Path,
    method: Method = Method(),  # noqa: B008 (it is frozen)
    agent: Agent | None = None,
    every: int = 1,
    progress: Callable[[Recording], object] | None = None,
) -> Recording:
    """`progress` is given the recording after each step, and may raise to end the work."""
    too_long = NavLensError(
        f"{footage.name} has more than {MAX_STEPS:,} frames. Import a part of them, such as with --every 10."
    )
    if (footage.count or 0) > MAX_STEPS * every:
        raise too_long
    if agent and not footage.instruction:
        raise NavLensError(
            f"{footage.name} comes with no instruction for the agent. Give one with --instruction."
        )
    frames, head = islice(footage.frames(), 0, None, every), []
    for frame in frames:
        head.append(frame)
        if frame.rgb is not None:
            break
    else:
        raise NavLensError(f"No picture of {footage.name} can be read. Check that it was copied whole.")
    watcher, reason = Watcher(footage, frame.rgb.shape[1::-1], method, agent, path), "error"
    try:
        for index, frame in enumerate(chain(head, frames)):
            if index == MAX_STEPS:
                raise too_long
            watcher.add(frame if every == 1 else replace(frame, action=None))
            if progress and watcher.recording is not None:
                progress(watcher.recording)
        reason = "ended"
    finally:
        watcher.close(reason)
    recording = watcher.recording
    assert recording is not None
    recording.warnings += [*footage.warnings, *_doubts(footage, recording, watcher)]
    return recording


def _doubts(footage: Footage, recording: Recording, watcher: Watcher) -> list[str]:
    decisions = [recording.without_image(index).decision for index in range(len(recording))]
    doubts = [watcher.surveyor.note] * bool(watcher.surveyor.note)
    if footage.lens is None and watcher.surveyor.places_points:
        doubts.append(
            f"The field of view is taken to be {ASSUMED_FOV_DEG:g}°. Give the real one with --hfov."
        )
    if lost := [str(index) for index, each in enumerate(decisions) if each and each.tracking_lost]:
        doubts.append(f"Tracking was lost at {len(lost)} of {len(decisions)} steps, first at step {lost[0]}.")
    depths = (each.depth_m for each in decisions if each and each.depth_m is not None and each.depth_m.any())
    medians = [np.median(depth_m[depth_m > 0]) for depth_m in islice(depths, 10)]
    if footage.has_depth and medians and not ROOM_M[0] < np.median(medians) < ROOM_M[1]:
        doubts.append(f"The median depth is {np.median(medians):.2f} m. If that is wrong, give --depth-unit.")
    if recording.header.outside_training:
        doubts.append("Our agent and DGFM were trained only in the built-in homes. This is outside that.")
    return doubts
