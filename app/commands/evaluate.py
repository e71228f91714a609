from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...recordings.errors import NavLensError
from .options import (
    AGENT_HELP,
    Device,
    Habitat,
    Json,
    Ray,
    Seed,
    Settings,
    Up,
    UpAxis,
    Workers,
    parse_pairs,
    show,
)
from .report import report_lines


class Split(StrEnum):
    VALIDATION = "validation"
    TEST = "test"


def evaluate(
    out: Annotated[Path, typer.Option(help="The folder for results. Name it again to resume.")],
    agent: Annotated[str, typer.Option(help=f"expert, {AGENT_HELP}")] = "dygeovln",
    suite: Annotated[str | None, typer.Option(help="routes (the default), search or crowd.")] = None,
    split: Annotated[Split | None, typer.Option(help="Which unseen homes: test by default.")] = None,
    episodes: Annotated[int | None, typer.Option(min=1, max=10**6, help="100, or a whole data set.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    device: Device = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="200, or 500 in a data set.")] = None,
    shuffle_instructions: Annotated[
        bool, typer.Option("--shuffle-instructions", help="A control: give each episode another's words.")
    ] = False,
    unseen_wording: Annotated[
        bool, typer.Option("--unseen-wording", help="The same episodes, in words that training never uses.")
    ] = False,
    noisy: Annotated[bool, typer.Option("--noisy", help="Steps and turns err, as a robot's do.")] = False,
    settings: Settings = None,
    dataset: Annotated[Path | None, typer.Option(help="An R2R-CE or RxR-CE episode file.")] = None,
    scenes: Annotated[Path | None, typer.Option(help="The folder with the data set's meshes.")] = None,
    language: Annotated[
        str | None, typer.Option(help="Only RxR-CE episodes in this one, such as en.")
    ] = None,
    up: Up = UpAxis.AUTO,
    habitat: Habitat = None,
    as_json: Json = False,
) -> None:
    """Score an agent in unseen homes, or on a data set. An interrupted run resumes."""
    if dataset and (suite or split or unseen_wording or noisy):
        raise NavLensError(
            "--suite, --split, --unseen-wording and --noisy are for our own homes. Omit them with --dataset."
        )
    if dataset and not scenes:
        raise NavLensError("--dataset needs --scenes, the folder with its meshes.")
    if not dataset and (scenes or language or habitat or up != UpAxis.AUTO):
        raise NavLensError("--scenes, --language, --up and --habitat apply to a data set. Add --dataset.")
    overrides = parse_pairs(settings)

    from ...episodes import evaluation
    from ...episodes.results import Plan

    plan = Plan(
        agent=agent,
        settings=overrides,
        suite=None if dataset else suite or "routes",
        split=(split or Split.TEST).value,
        seed=seed,
        max_steps=max_steps,
        shuffle_instructions=shuffle_instructions,
        unseen_wording=unseen_wording,
        noisy=noisy,
        dataset=str(dataset.resolve()) if dataset else None,
        scenes=str(scenes.resolve()) if scenes else None,
        language=language,
        # A data set's positions are in Habitat's frame, and Habitat takes every mesh to be Z-up.
        up=UpAxis.Z.value if dataset and up == UpAxis.AUTO else up.value,
        habitat=habitat,
    )
    report = evaluation.evaluate(plan, out, episodes, workers, ray)
    summary = evaluation.summary(plan, report) | {"out": str(out)}
    controls = {
        "instructions shuffled": shuffle_instructions,
        "unseen wording": unseen_wording,
        "noisy": noisy,
    }
    title = ", ".join([summary["benchmark"], *(name for name, is_on in controls.items() if is_on)])
    lines = [
        f"{agent} on {title}: {report.episodes} episodes",
        f"Simulator: {summary['simulator']}. Success is a chosen stop within {summary['success_m']:g} m.",
        *report_lines(report),
        f"Results and recordings are in {out}",
    ]
    show(summary, lines, as_json)
