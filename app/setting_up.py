"""The choices above the instruction box: a scene or a camera, an agent, a pose estimator and people."""

from pathlib import Path

from ..importers.footage.names import VIDEO_SUFFIXES, is_address
from ..recordings.errors import NavLensError
from ..sim.loading import home_seed
from .library import kept_scene
from .stage import MAX_PEOPLE
from .uploads import by_name
from .visit import Visit


def choose_scene(visit: Visit, name: str | None, up: str) -> None:
    """Gradio reports a choice on leaving the field too, so the same one again changes nothing."""
    name, setup = (name or "").strip(), visit.stage.setup
    if name == visit.stage.name and visit.stage.feed:
        return
    if name in visit.cameras:
        return visit.watch(visit.cameras[name])
    if is_address(name):
        if not visit.is_local:
            raise NavLensError(
                "Only a user on the machine that runs NavLens may open a camera or an address."
            )
        return visit.watch(name)
    seed = home_seed(name)
    if name not in visit.scenes and seed is None:
        raise NavLensError(
            f'There is no scene "{name[:80]}". Type home: and a number, camera:0, or a stream address.'
        )
    scene, up = (str(visit.scenes[name]), up) if name in visit.scenes else (f"home:{seed}", "auto")
    if (scene, up, None) != (setup.scene, setup.up, setup.camera):
        visit.enter(scene, up)


def upload_scene(visit: Visit, uploads: list[str], up: str) -> None:
    if Path(uploads[0]).suffix.lower() in VIDEO_SUFFIXES:
        with by_name(Path(uploads[0])):
            return visit.watch(Path(uploads[0]))
    with kept_scene([*map(Path, uploads)]) as mesh:
        visit.enter(str(mesh), up)
    visit.scenes[mesh.name] = mesh


def choose_agent(visit: Visit, name: str) -> None:
    if name not in visit.library.sources.agents:
        raise NavLensError("That agent is not on offer. Start NavLens with --agent to add one.")
    if name != visit.stage.setup.agent:
        visit.stage.reset(agent=name)


def choose_pose(visit: Visit, name: str) -> None:
    if name != visit.stage.setup.pose and visit.stage.feed:
        visit.stage.reset(pose=name)


def set_people(visit: Visit, count: float | None) -> None:
    if count is None or count == visit.stage.setup.people:
        return
    if count not in range(MAX_PEOPLE + 1):
        raise NavLensError(f"The number of people must be a whole number from 0 to {MAX_PEOPLE}.")
    visit.stage.reset(people=int(count))
