"""The sequences under a path, whatever their kind."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ...recordings.errors import NavLensError
from ...recordings.reader import is_recording, open_recording
from .folders import PICTURE_FOLDERS, TEXT_SUFFIXES, files, natural, read_folder, subfolder
from .frames import PICTURE_SUFFIXES, Footage, Frame, Options, Read
from .names import VIDEO_SUFFIXES
from .trajectories import interndata_episodes, streamvln_episodes
from .tum import read_tum
from .video import read_video

BAG_SUFFIXES = (".bag", ".db3", ".mcap")
STREAMVLN, INTERNDATA = "annotations.json", "meta/episodes.jsonl"
MAX_DEPTH = 6  # of folders in folders


def find_footage(path: Path, episode: str | None = None) -> list[tuple[str, Read]]:
    """Each sequence's name, and what reads it. `episode` is a name, or the number that one ends in."""
    path = path.expanduser().absolute()
    if not path.exists():
        raise NavLensError(f"{path} does not exist. Name a video, a bag, or a folder of frames.")
    found = list(_in_folder(_home(path), 0) if _home(path).is_dir() else _of_file(path))
    if not found:
        raise NavLensError(f"{path} holds no footage. Name a video, a bag, or a folder of frames.")
    if episode is None:
        return found
    number = episode.lstrip("0")
    chosen = [each for each in found if each[0].lower() == episode.lower()] or [
        each for each in found if each[0].rpartition("_")[2].lstrip("0") == number
    ]
    if not chosen:
        names = ", ".join(name for name, _ in found[:5])
        raise NavLensError(f"{path} has no episode {episode}. Its first ones are {names}.")
    return chosen


def _home(path: Path) -> Path:
    """The folder of a sequence, if the path is only a part of it."""
    if path.is_dir():
        is_part = path.name.lower() in PICTURE_FOLDERS and subfolder(path.parent, PICTURE_FOLDERS) == path
        return path.parent if is_part and files(path) and not files(path, TEXT_SUFFIXES) else path
    if path.as_posix().endswith(INTERNDATA):
        return path.parents[1]
    is_part = path.name in (STREAMVLN, "rgb.txt", "metadata.yaml") or path.suffix.lower() in PICTURE_SUFFIXES
    return _home(path.parent) if is_part else path


def _in_folder(folder: Path, depth: int) -> Iterator[tuple[str, Read]]:
    pictures, index = subfolder(folder, PICTURE_FOLDERS), folder.parent.parent / STREAMVLN
    if (folder / STREAMVLN).is_file() and not (pictures and files(pictures)):
        yield from streamvln_episodes(folder / STREAMVLN)
    elif (folder / INTERNDATA).is_file():
        yield from interndata_episodes(folder / INTERNDATA)
    elif (folder / "metadata.yaml").is_file() and files(folder, BAG_SUFFIXES):
        yield folder.stem, partial(_read_bag, folder)
    elif (folder / "rgb.txt").is_file():
        yield folder.name, partial(read_tum, folder)
    elif pictures and index.is_file() and (own := dict(streamvln_episodes(index)).get(folder.name)):
        yield folder.name, own
    elif (pictures and files(pictures)) or _is_of_frames(folder):
        yield folder.name, partial(read_folder, folder)
    elif depth < MAX_DEPTH:
        for path in sorted(folder.iterdir(), key=lambda path: (not path.is_dir(), natural(path))):
            if not path.name.startswith((".", "__")):
                yield from _in_folder(path, depth + 1) if path.is_dir() else _of_file(path)


def _is_of_frames(folder: Path) -> bool:
    """A picture or two beside videos or other folders are a preview."""
    count = len(files(folder))
    others = files(folder, (*VIDEO_SUFFIXES, *BAG_SUFFIXES)) or any(x.is_dir() for x in folder.iterdir())
    return count > (2 if others else 0)


def _of_file(path: Path) -> Iterator[tuple[str, Read]]:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        yield path.stem, partial(read_video, path)
    elif path.suffix.lower() in BAG_SUFFIXES:
        yield path.stem, partial(_read_own if is_recording(path) else _read_bag, path)


def _read_bag(path: Path, options: Options) -> Footage:
    from .ros import read_bag

    return read_bag(path, options)


def _read_own(path: Path, _: Options) -> Footage:
    """What a recording of ours was shown, to add geometry or to run another agent over it."""
    recording = open_recording(path)
    header = recording.header
    has_depth = header.depth_source == "recorded" and "depth" in recording.layers

    def frames() -> Iterator[Frame]:
        for step in recording:
            depth_m = step.decision.depth_m if has_depth and step.decision else None
            yield Frame(step.rgb, depth_m, step.truth and step.truth.world_from_camera, step.action)

    steps = [recording.without_image(index) for index in range(len(recording))]
    instruction = next((step.instruction for step in steps if step.instruction), "")
    return Footage(
        path.stem,
        frames,
        count=len(steps),
        instruction=instruction,
        lens=header.lens,
        has_depth=has_depth,
        has_poses=any(step.truth for step in steps),
        camera_height_m=header.camera_height_m,
        warnings=recording.warnings,
    )
