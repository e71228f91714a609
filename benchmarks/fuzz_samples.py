"""A small valid file of each kind that NavLens reads. Each function fills a folder and names what to open."""

# pyright: reportMissingImports=false

import gzip
import io
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow
import pyarrow.parquet
import trimesh
from mcap.reader import make_reader
from mcap.writer import Writer as McapWriter
from navlens.analysis.notes import Notes
from navlens.episodes.results import Plan
from navlens.recordings import schema
from navlens.recordings.codec import StoredStep
from navlens.recordings.runs import Result
from navlens.recordings.writer import Writer
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from trimesh.visual import TextureVisuals

STEPS = range(4)
WALK = [[0.0, 0.0, -0.25 * step] for step in STEPS]
SCORES = {"success": 1.0, "oracle_success": 1.0, "spl": 0.8, "distance_to_goal": 1.5, "path_length": 9.0}
ROWS = [{"episode_id": n, "scene_id": "X", "steps": 40 + n} | SCORES | {"success": n % 2} for n in STEPS]
POSES = [[[0, 0, 1, n], [-1, 0, 0, 0], [0, -1, 0, 1.25], [0, 0, 0, 1]] for n in STEPS]
EPISODE = {
    "scene_id": "mp3d/X/X.glb", "start_position": WALK[0], "start_rotation": [0, 0, 0, 1],
    "instruction": {"instruction_text": "Go."}, "goals": [{"position": WALK[-1]}], "reference_path": WALK,
    "trajectory_id": 1, "info": {"geodesic_distance": 0.75},
}  # fmt: skip
Write = Callable[[Path], Path]


def pixels(number: int) -> np.ndarray:
    return np.random.default_rng(number).integers(0, 255, (6, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)


def depth_mm(number: int) -> np.ndarray:
    return pixels(number)[..., 0].astype(np.uint16) + 2000


def files(contents: dict[str, Any], opened: str = "") -> Write:
    """Text, a picture or a JSON value by name. A .gz is zipped."""

    def write(folder: Path) -> Path:
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, np.ndarray):
                Image.fromarray(content).save(folder / name)
            else:
                data = (content if isinstance(content, str) else json.dumps(content)).encode()
                (folder / name).write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)
        return folder / opened

    return write


def lines(rows: Any, separator: str = " ") -> str:
    return "".join(separator.join(map(str, np.ravel(row))) + "\n" for row in rows)


def recording(folder: Path) -> Path:
    """With every layer."""
    header = schema.Header("home:1", token_labels=("wall",), goal_position=(0, 0, -1), settings={"window": 4})
    writer, ids, halves = (
        Writer(folder / "walk.mcap", header),
        np.zeros(1, "i4"),
        np.full((2, 2, 3), 0.5, "f4"),
    )
    for n in STEPS:
        decision = schema.Decision(
            1, np.full((1, 4), 0.25, "f4"), depth_mm(n)[::8, ::8] / 1000, np.eye(4),
            schema.FrameTokens(halves, halves[..., 0]),
            schema.MemoryChange(ids, np.full(1, n, "u1"), ids - 1) if n else None,
            schema.Attention(("Go",), halves[0, 0, :1], ids, halves[0, 0, :1]),
        )  # fmt: skip
        truth = schema.Truth(np.array(WALK[n]), 0.0, np.eye(4))
        writer.append(StoredStep.of(schema.Step(n, "Go", pixels(n)[::8, ::8], 1, decision, truth)))
    writer.close("stop")
    return folder / "walk.mcap"


def notes(folder: Path) -> Path:
    for n in STEPS:
        Notes(Path("/run")).set(str(n), ["door"], "Turns early.")
    return Path("/run")


def checkpoint(folder: Path) -> Path:
    import torch
    from navlens.agent.checkpoint import save_checkpoint
    from navlens.agent.control.diffusion import Model

    torch.manual_seed(0)
    save_checkpoint(Model(), folder)
    return folder


def _result(n: int) -> dict[str, Any]:
    metrics = {"sr": n % 2, "osr": 1, "spl": 0.5, "ne": 2.0, "ndtw": 0.5, "tl": 0.75, "cr": 0, "tcr": 0}
    return asdict(
        Result(
            str(n), n, "home:1", "Go.", "navlens", 1.5, metrics, "stop", 4, WALK, [0.0] * 4,
            [3.0, 2.5, 2.2, 2.0], [1], [2], WALK, goal=WALK[-1], shortest_m=3.0,
        )
    )  # fmt: skip


evaluation = files({"plan.json": asdict(Plan())} | {f"episodes/{n}.json": _result(n) for n in STEPS})
_STATES = [{"position": at, "heading": 0, "stop": at == WALK[-1]} for at in WALK]
_DETAIL = {"collisions_detail": {"count": 1, "steps": [False, True]}}
RESULTS = {
    "VLN-CE": files({"stats_ep_ckpt_0_val_unseen_r0_w1.json": dict.fromkeys(STEPS, SCORES)}),
    "HA-VLN": files({
        "stats_ckpt_0_val_unseen.json": {"success": 0.5, "SR": 0.25, "TCR": 1.5, "CR": 0.5},
        "stats_ckpt_0_val_unseen_info.json": dict.fromkeys(STEPS, _DETAIL),
    }),
    "NaVid": files({f"log/stats_{n}.json": {"id": n} | SCORES for n in STEPS}),
    "NaVILA": files({f"val_unseen_2-{n}.json": {n: SCORES, n + 2: SCORES} for n in (0, 1)}),
    "StreamVLN": files({"result.json": lines(json.dumps(x | {"episode_instruction": "Go."}) for x in ROWS)}),
    "InternNav": files({
        "progress.json": lines(map(json.dumps, ROWS)), "result.json": {"sucs_all": 0.5, "length": 4},
    }),
    "CSV": files({"scores.csv": lines([[*ROWS[0]], *([*row.values()] for row in ROWS)], ",")}, "scores.csv"),
    "zipped list": files({"scores.json.gz": {"results": ROWS}}, "scores.json.gz"),
    "R2R leaderboard": files({"paths.json": dict.fromkeys(STEPS, _STATES)}, "paths.json"),
    "RxR leaderboard": files(
        {"paths.jsonl": lines(json.dumps({"instruction_id": n, "path": WALK}) for n in STEPS)}, "paths.jsonl"
    ),
}  # fmt: skip
dataset = files({
    "paths.json": dict.fromkeys(STEPS, WALK),
    "val.json.gz": {"episodes": [{"episode_id": n} | EPISODE for n in STEPS]},
    "val_gt.json.gz": {n: {"locations": WALK} for n in STEPS},
})  # fmt: skip
graph = files(
    {"X_connectivity.json": [{"pose": sum(x, []), "unobstructed": [True] * 4, "height": 1.3} for x in POSES]}
)

_DEPTHS = {f"depth/{n}.png": depth_mm(n) for n in STEPS}
_FRAMES = {f"rgb/{n}.png": pixels(n) for n in STEPS}
FOLDERS = {
    "frames": files(_FRAMES | _DEPTHS | {
        "poses.txt": lines(POSES), "K.txt": "32 0 31.5\n0 32 23.5\n0 0 1\n", "actions.txt": "1 2 3 0",
        "instruction.txt": "Go left",
    }),
    "frames with JSON": files(_FRAMES | {
        "actions.json": {"actions": [1, 2, 3, 0]}, "instruction.json": {"instruction": "Go left"},
        **{f"pose/{n}.txt": lines(POSES[n]) for n in STEPS},
    }),
    "pictures": files({
        "actions.csv": "step,action\n" + lines(enumerate([1, 2, 3, 1, 0]), ","),
        **{f"{n}.{kind}": pixels(n) for n, kind in enumerate(("jpg", "bmp", "webp", "tif", "ppm"))},
    }),
    "TUM": files(_FRAMES | _DEPTHS | {
        "rgb.txt": lines((n + 0.5, f"rgb/{n}.png") for n in STEPS),
        "depth.txt": lines((n + 0.51, f"depth/{n}.png") for n in STEPS),
        "groundtruth.txt": lines((n + 0.5, n, 0, 1.25, -0.5, 0.5, -0.5, 0.5) for n in STEPS),
    }),
    "StreamVLN trajectory": files({
        "annotations.json": [{"video": "images/a_1", "instructions": ["Go"], "actions": [-1, 3, 1, 1]}],
        **{f"images/a_1/rgb/{n + 1:03}.jpg": pixels(n) for n in STEPS},
    }),
}  # fmt: skip


def interndata(folder: Path) -> Path:
    name = "videos/chunk-000/observation.images.rgb.125cm_0deg/episode_000002_{}.jpg"
    index = {"meta/episodes.jsonl": {"episode_index": 2, "tasks": ["Go"]}}
    files(index | {name.format(n): pixels(n) for n in STEPS})(folder)
    (folder / "data/chunk-000").mkdir(parents=True)
    table = pyarrow.table({"action": [-1, 1, 2, 1], "pose.125cm_0deg": POSES})
    pyarrow.parquet.write_table(table, folder / "data/chunk-000/episode_000002.parquet")
    return folder


VIDEO_CODECS = {
    "mp4": "libx264", "mkv": "mpeg4", "webm": "libvpx", "avi": "mpeg4", "flv": "flv", "wmv": "wmv2",
    "mts": "mpeg2video", "mpg": "mpeg2video", "gif": "gif",
}  # fmt: skip


def video(kind: str, folder: Path) -> Path:
    options = {"fflags": "bitexact"} | ({"movflags": "faststart"} if kind == "mp4" else {})
    with av.open(str(folder / f"walk.{kind}"), "w", container_options=options) as container:
        stream: Any = container.add_stream(VIDEO_CODECS[kind], 25, width=64, height=48)
        stream.codec_context.pix_fmt = "rgb8" if kind == "gif" else "yuv420p"
        for n in range(8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels(n))))
        container.mux(stream.encode())
    return folder / f"walk.{kind}"


def fill_bag(writer: Any, is_ros1: bool) -> None:
    store: Any = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.LATEST)

    def new(name: str, **values: Any) -> Any:
        """Whatever is not given is zero."""
        for field, (node, detail) in store.fielddefs[name][1]:
            if field not in values and node == 1:
                values[field] = "" if detail[0] == "string" else 0
            elif field not in values:
                values[field] = new(detail) if node == 2 else np.zeros(detail[1])
        return store.types[name](**values)

    connections, size = {}, {"width": 8, "height": 6}
    for n in STEPS:
        Image.fromarray(pixels(n)[::8, ::8]).save(jpeg := io.BytesIO(), "JPEG")
        at, turn = new("geometry_msgs/msg/Point", x=n), new("geometry_msgs/msg/Quaternion", w=1)
        depth = {"encoding": "16UC1", "step": 16, "data": depth_mm(n)[::8, ::8].ravel().view(np.uint8)}
        matrix = {"K" if is_ros1 else "k": np.array([4, 0, 3.5, 0, 4, 2.5, 0, 0, 1])}
        for topic, message in {
            "/color/image": new("sensor_msgs/msg/CompressedImage", data=np.array(jpeg.getbuffer())),
            "/color/camera_info": new("sensor_msgs/msg/CameraInfo", **size, **matrix),
            "/depth/image": new("sensor_msgs/msg/Image", **size, **depth),
            "/pose": new(
                "geometry_msgs/msg/PoseStamped",
                pose=new("geometry_msgs/msg/Pose", position=at, orientation=turn),
            ),
        }.items():
            message.header.stamp.sec, kind = n + 1, message.__msgtype__
            connections[topic] = connections.get(topic) or writer.add_connection(topic, kind, typestore=store)
            serialise = store.serialize_ros1 if is_ros1 else store.serialize_cdr
            writer.write(connections[topic], n, serialise(message, kind))


def ros1(folder: Path, packed: bytes = b"") -> Path:
    """`packed` stands in place of its one chunk."""
    writer = rosbag1.Writer(folder / "run.bag")
    if packed:
        writer.compression_format, writer.compressor = "bz2", lambda _: packed
    with writer:
        fill_bag(writer, True)
    return folder / "run.bag"


def ros2(folder: Path, storage: rosbag2.StoragePlugin = rosbag2.StoragePlugin.SQLITE3) -> Path:
    with rosbag2.Writer(folder / "run", version=9, storage_plugin=storage) as writer:
        fill_bag(writer, False)
    return folder / "run"


def ros2_mcap(folder: Path) -> Path:
    """In several chunks with checksums, which rosbags does not write."""
    path = next(ros2(folder, rosbag2.StoragePlugin.MCAP).glob("*.mcap"))
    path.write_bytes(mcap_again(path.read_bytes()))
    return path.parent


def mcap_again(data: bytes, change: Callable[[int, str, bytes], bytes] = lambda *given: given[-1]) -> bytes:
    """`change` is given each message's number, topic and bytes. A chunk ends after a pose, or as ours do."""
    reader, writer, channels = make_reader(io.BytesIO(data)), McapWriter(out := io.BytesIO()), {}
    writer.start("ros2")
    for metadata in reader.iter_metadata():
        writer.add_metadata(metadata.name, metadata.metadata)
    for number, (layout, channel, message) in enumerate(reader.iter_messages(log_time_order=False)):
        if layout and channel.id not in channels:
            kind = writer.register_schema(layout.name, layout.encoding, layout.data)
            channels[channel.id] = writer.register_channel(channel.topic, "cdr", kind, channel.metadata)
        body = change(number, channel.topic, message.data)
        writer.add_message(channels[channel.id], message.log_time, body, message.log_time)
        if channel.topic.startswith(("/navlens", "/pose")):
            writer.flush()
    writer.finish()
    return out.getvalue()


def mesh(name: str, folder: Path, texture: Image.Image | None = None, **options: str) -> Path:
    room = trimesh.creation.box((3, 2.5, 4))
    room.invert()
    if not name.endswith(".ply"):
        room.visual = TextureVisuals(room.vertices[:, :2], image=texture or Image.fromarray(pixels(0)))
    room.export(folder / name, **options)
    return folder / name


drop = files({"names.txt": "walk/rgb/0.png\nwalk/rgb/1.png\nwalk/poses.txt\n"}, "names.txt")
