"""Small evaluation folders whose outcomes are known by construction."""

import json
import shutil
from pathlib import Path

from PIL import Image

MARKUP = "<img src=x onerror=alert(1)><b>bold</b> &amp; {{ 7*7 }} ${7*7}"
MARKUP_NAME = "a&amp;<i>b"
MANY = 18_390
TURN_STEP = 12
# Ten frames of VP9, from dark to light. No dependency of ours can write a video.
VIDEO = Path(__file__).with_name("ten_greys.mp4")


def walk(ahead, aside=0):
    """So many steps along -Z, and then along +X."""
    return [[0.25 * max(n - ahead, 0), 0, -0.25 * min(n, ahead)] for n in range(ahead + aside + 1)]


ROUTE, WRONG_TURN, SHORT = walk(40), walk(TURN_STEP, 24), walk(16)
PATHS = {
    "a": {"1": ROUTE, "2": WRONG_TURN, "3": WRONG_TURN, "4": WRONG_TURN, "5": SHORT, "6": ROUTE},
    "b": {"1": SHORT, "2": ROUTE, "3": ROUTE, "4": WRONG_TURN, "5": SHORT},
}


def write(file, *objects):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(map(json.dumps, objects)), encoding="utf-8")
    return file


def episode_file(folder):
    episodes = [
        {
            "episode_id": number,
            "trajectory_id": number // 2,
            "scene_id": "mp3d/barn/barn.glb" if number in (2, 5) else "mp3d/loft/loft.glb",
            "start_position": ROUTE[0],
            "start_rotation": [0, 0, 0, 1],
            "info": {"geodesic_distance": 10},
            "goals": [{"position": ROUTE[-1], "radius": 3}],
            "reference_path": ROUTE[::10],
            "instruction": {"instruction_text": "Walk to the piano." if number == 5 else "Walk to the sofa."},
        }
        for number in range(1, 7)
    ]
    return write(folder / "val_unseen.json", {"episodes": episodes})


def scores(number, success, scene, text):
    """A row as StreamVLN writes it."""
    metrics = {"success": success, "spl": success, "os": success, "ne": 1 if success else 4 + number / 1000}
    return {"scene_id": scene, "episode_id": number, "steps": 10, "episode_instruction": text} | metrics


def filmed_run(folder):
    """Episode 101 has a video, 102 a GIF, 103 a video that is none, and 104 no file. All fail."""
    rows = [scores(n, 0, MARKUP_NAME if n < 103 else "loft", MARKUP) for n in range(101, 105)]
    write(folder / "result.json", *rows)
    videos = folder / "videos"
    videos.mkdir()
    shutil.copy(VIDEO, videos / "101.mp4")
    first, *rest = (Image.new("L", (32, 32), 25 * frame) for frame in range(10))
    first.save(videos / "102.gif", save_all=True, append_images=rest)
    (videos / "103.mp4").write_text("no video")


def all_runs(root):
    """Returns the folder of runs, and the episode file."""
    for name, paths in PATHS.items():
        write(root / "runs" / name / "paths.json", paths)
    filmed_run(root / "runs" / f"filmed {MARKUP_NAME}")
    rows = (scores(n, n % 2, f"scene{n % 11}", f"Walk to door {n % 90}.") for n in range(1000, 1000 + MANY))
    write(root / "runs/many/result.json", *rows)
    (root / "runs/0-damaged").mkdir()
    (root / "runs/0-damaged/result.json").write_bytes(b"\x00\xff{")
    return root / "runs", episode_file(root)
