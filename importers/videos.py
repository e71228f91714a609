"""Finds each episode's video or GIF where its tool puts it."""

import re
from pathlib import Path

from ..recordings.runs import Run
from .fields import episode_id
from .finding import LAYOUTS, Source, walk

SUFFIXES = (".mp4", ".gif")
_FOLDERS = re.compile(r"videos?|vis_\w+|video_dir|gifs?")
_VLNCE = re.compile(r"episode=(?P<id>.+?)-ckpt=(?P<ckpt>[^-]+)-.*")
_NOTES = {
    "StreamVLN or JanusVLN": "Videos are off by default, and JanusVLN keeps a random 5% when they are on.",
    "InternNav": "InternNav saves videos of successes only, unless its debug videos are on.",
    "NaVid": "NaVid never writes the last GIF of each worker.",
    "NaVILA": "No video of it is in the videos folder.",
}
_OTHERWISE = "No video of it is beside the results. Put one in a folder named videos, as ID.mp4 or ID.gif."


def attach_videos(run: Run, source: Source) -> None:
    run.video_note = _NOTES.get(run.format, _OTHERWISE)
    match = LAYOUTS["VLN-CE"].fullmatch(source.files[0].name)
    by_id = {result.id: result for result in run.results}
    for file in _video_files(source):
        if named := _VLNCE.fullmatch(file.stem):
            if match and named["ckpt"] != match["ckpt"]:
                continue
            scene, key = "", episode_id(named["id"])
        elif episode_id(file.stem) in by_id or "_" not in file.stem:
            scene, key = "", episode_id(file.stem)
        else:
            scene, key = file.stem.rpartition("_")[0], episode_id(file.stem.rpartition("_")[2])
        result = by_id.get(key) or by_id.get(f"{scene or file.parent.name}/{key}")
        if result and not result.video and (not scene or result.scene in ("", scene)):
            result.video = str(file)


def _video_files(source: Source) -> list[Path]:
    """In the video folders beside the results, or beside NaVid's log folder. vis_0 comes before vis_debug."""
    home = source.files[0].parent
    home = home.parent if home.name == "log" else home
    folders = [each for each in sorted(home.glob("[vg]*")) if _FOLDERS.fullmatch(each.name)]
    files = [folder / name for top in folders for folder, names in walk(top) for name in names]
    return [file for file in [*files, *sorted(home.glob("episode=*"))] if file.suffix.lower() in SUFFIXES]
