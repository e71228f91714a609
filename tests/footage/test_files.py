"""Footage that the tests write. A picture's brightness is ten times its number."""

import json
from types import SimpleNamespace

import av
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.importers.footage import ros
from navlens.importers.footage.finding import find_footage
from navlens.importers.footage.frames import Options
from navlens.recordings.geometry import camera_pose
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

# A camera that looks along +X in a world with Z up.
ALONG_X = np.array([(0, 0, 1, 0), (-1, 0, 0, 0), (0, -1, 0, 1.25), (0, 0, 0, 1)])


def picture(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (32, 24), (10 * number,) * 3).save(path)


def depth(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full((24, 32), value, np.uint16)).save(path)


def numbers(frames):
    return [None if each.rgb is None else round(each.rgb.mean() / 10) for each in frames]


def ahead(metres):
    return ALONG_X + metres * np.outer(np.eye(4)[0], np.eye(4)[3])


def assert_walks_along_minus_z(recording, metres):
    cameras = [step.truth.world_from_camera for step in recording]
    np.testing.assert_allclose(cameras, [camera_pose(np.array([0, 1.25, -x]), 0) for x in metres], atol=1e-6)


@given(st.sets(st.integers(0, 11), max_size=4))
def test_whichever_frames_are_missing_each_action_stays_with_its_own(tmp_path_factory, lost):
    folder, actions = tmp_path_factory.mktemp("frames"), [1 + index % 3 for index in range(12)]
    for index in set(range(12)) - lost:
        picture(folder / f"7_{index}.JPG", index)
    (folder / "7_actions.txt").write_text(", ".join(map(str, actions)))
    footage = find_footage(folder)[0][1](Options())
    frames = list(footage.frames())
    assert numbers(frames) == [None if index in lost else index for index in range(12)]
    assert [frame.action for frame in frames] == actions
    assert not lost or ", ".join(map(str, sorted(lost))) in footage.warnings[0]


@pytest.mark.parametrize(
    "name, text",
    [
        ("actions.txt", "1\r\n\r\n2\r\n0\r\n"),
        ("Actions.TXT", "\ufeffMy actions\n[1, 2, 0]"),
        ("actions.txt", "MOVE_FORWARD left Stop"),
        ("actions.txt", "-1 1 2"),
        ("actions.csv", "Run 3\nstep;Action\n0;1\n1;2,0\n;\n2;0\n"),
        ("actions.csv", 'step,"action"\n0,forward\n1,left\n2,stop\n'),
        ("actions.json", '{"actions": [1, 2, 0]}'),
    ],
)
def test_actions_read_alike_however_they_were_saved(imported, tmp_path, name, text):
    for index in range(3):
        picture(tmp_path / "walk" / "images" / f"{index}.png", index)
    (tmp_path / "walk" / name).write_text(text)
    (tmp_path / "walk" / "Instruction.txt").write_bytes("Walk to\r\n the café\n".encode("utf-16"))
    recording = imported(tmp_path / "walk" / "images")
    assert [step.action for step in recording] == [1, 2, 0] and recording[0].instruction == "Walk to the café"


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("actions.csv", "0,1\n1,2\n2,0", "several columns"),
        ("actions.csv", "step,action\n0,1\n1,\n2,0", "actions.csv"),
        ("actions.csv", "step\n0\n1\n2", "another one"),
        ("actions.csv", "frame,action\n0,1\n2,2\n1,0", "out of order"),
        ("K.txt", "90 0 48\n0 90 36\n0 0 1", "another size"),
        ("actions.txt", "1 2 jump", "actions.txt"),
        ("instruction.json", "{", "not valid JSON"),
        ("K.txt", "1 2 3", "3x3 camera matrix"),
        ("poses.txt", "0 0 0 0 0 0 1\n0 0 1 0 0 0 1", "2 poses for 3 frames"),
        ("poses.txt", "2 0 0 0 0 2 0 0 0 0 2 0\n" * 3, "no rigid transform"),
        ("rgb.txt", "1.0 ../../secret.png", "lies outside"),
        ("annotations.json", '[{"video": "/etc", "actions": [1]}]', "lies outside"),
    ],
)
def test_a_bad_file_beside_the_frames_is_named_and_nothing_is_written(navlens, tmp_path, name, text, words):
    for index in range(3):
        picture(tmp_path / f"{index}.png", index)
    (tmp_path / name).write_text(text)
    refusal = navlens("import", tmp_path, "--out", tmp_path / "a.mcap")
    assert refusal.code == 1 and words in refusal.err and not (tmp_path / "a.mcap").exists()


def test_a_lost_or_damaged_file_of_an_rgbd_sequence_shifts_no_pose(imported, tmp_path):
    home = tmp_path / "rgbd"
    for index in (0, 1, 3, 4, 5):
        picture(home / "images" / f"{5 * index + 3:05}.png", index)
        depth(home / "depth" / f"{5 * index + 3:05}.png", 1000 + index)
    (home / "images" / "00023.png").write_bytes(b"half a file")
    np.savetxt(
        home / "poses.txt", [ahead(index).ravel() for index in range(6)], delimiter=",", header="poses"
    )
    recording = imported(home)
    assert numbers(recording) == [0, 1, None, 3, None, 5] and "frames 13, 23" in recording.said
    assert recording[5].decision.depth_m.max() == pytest.approx(1.005)
    assert_walks_along_minus_z(recording, range(6))


@pytest.mark.parametrize("pattern", ["ep3_{:03}", "cam0.{}", "1305031102.{:02}5"])
def test_frames_from_1_keep_their_order_their_actions_and_depth_that_is_named_otherwise(
    imported, tmp_path, pattern
):
    home, actions = tmp_path / "frames", [1 + index % 3 for index in range(12)]
    for index in range(1, 13):
        picture(home / f"{pattern.format(index)}.png", index)
        depth(home / "depth" / f"d_{index}.png", 1000 * index)
    (home / "actions.txt").write_text(" ".join(map(str, actions)))
    (home / "transactions.csv").write_text("not,for,us")
    recording = imported(home)
    assert numbers(recording) == [step.decision.depth_m.max() for step in recording] == [*range(1, 13)]
    assert [step.action for step in recording] == actions


def test_a_damaged_frame_of_a_video_keeps_its_step(imported, tmp_path):
    with av.open(str(tmp_path / "a.avi"), "w") as container:
        stream = container.add_stream("mjpeg", 10, width=32, height=24, pix_fmt="yuvj420p")
        for index in range(5):
            for packet in stream.encode(
                av.VideoFrame.from_image(Image.new("RGB", (32, 24), (10 * index,) * 3))
            ):
                packet.update(bytes(packet.size) if index == 2 else bytes(packet))
                container.mux(packet)
    recording = imported(tmp_path / "a.avi")
    assert numbers(recording) == [0, 1, None, 3, 4] and "frame 2" in recording.said


def test_a_tum_sequence_is_paired_by_time(imported, tmp_path):
    home, stamps = tmp_path / "rgbd_dataset_freiburg1_xyz", [1305031102.1 + 0.2 * index for index in range(3)]
    for index, stamp in enumerate(stamps):
        picture(home / "rgb" / f"{stamp:f}.png", index)
        depth(home / "depth" / f"{stamp:f}.png", 5000 * (index + 1))
    (home / "rgb.txt").write_text("# colour\n" + "".join(f"{x:f} rgb/{x:f}.png\n" for x in stamps))
    (home / "depth.txt").write_text("".join(f"{x + 0.01:f} depth/{x:f}.png\n" for x in stamps[::2]))
    poses = (f"{stamps[0] + tick / 100:f} {tick / 20} 0 1.25 -0.5 0.5 -0.5 0.5\n" for tick in range(-5, 50))
    (home / "groundtruth.txt").write_text("".join(poses))
    recording = imported(home)
    assert [x.decision.depth_m is not None and x.decision.depth_m.max() for x in recording] == [1, False, 3]
    assert recording.header.hfov_deg == pytest.approx(63.5, abs=0.1)
    assert_walks_along_minus_z(recording, range(3))


def test_streamvln_actions_are_moved_to_the_frame_that_they_were_taken_from(imported, tmp_path):
    home = tmp_path / "R2R"
    rows = [
        {"id": x, "video": f"images/s_r2r_{x:06}", "instructions": ["Go"], "actions": [-1, 3, 1]}
        for x in (4, 5)
    ]
    for row in rows:
        for index in range(row["id"] - 3, 4):
            picture(home / row["video"] / "rgb" / f"{index:03}.jpg", index)
    (home / "annotations.json").write_text(json.dumps(rows))
    assert len(imported(home).report["recordings"]) == 2
    for recording in (imported(home, "--episode", 5), imported(home / rows[1]["video"])):
        assert numbers(recording) == [None, 2, 3] and [step.action for step in recording] == [3, 1, 0]


def test_interndata_has_unpadded_frames_depth_and_poses(imported, tmp_path):
    home, count = tmp_path / "scene", 12
    for folder in ("meta", "data/chunk-000"):
        (home / folder).mkdir(parents=True)
    (home / "meta/episodes.jsonl").write_text('{"episode_index": 2, "tasks": ["Go<INSTRUCTION_SEP>Walk"]}\n')
    table = {"action": [-1] + [1] * (count - 1), "pose.125cm_0deg": [ahead(x).tolist() for x in range(count)]}
    pyarrow.parquet.write_table(pyarrow.table(table), home / "data/chunk-000/episode_000002.parquet")
    images = home / "videos/chunk-000/observation.images"
    for index in range(count):
        picture(images.with_suffix(".images.rgb.125cm_30deg") / f"episode_000002_{index}.jpg", 0)
        picture(images.with_suffix(".images.rgb.125cm_0deg") / f"episode_000002_{index}.jpg", index)
        depth(images.with_suffix(".images.depth.125cm_0deg") / f"episode_000002_{index}.png", 2000)
    recording = imported(home)
    assert numbers(recording) == [*range(count)] and [step.action for step in recording][-2:] == [1, 0]
    assert (recording[0].instruction, recording[0].decision.depth_m.max()) == ("Go", 2)
    assert_walks_along_minus_z(recording, range(count))


def write_bag(path, kind):
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.LATEST)

    def new(name, **values):
        """Whatever is not given is zero."""
        for field, (node, detail) in store.fielddefs[name][1]:
            zero = "" if node == 1 and detail[0] == "string" else 0
            if field not in values:
                array = np.zeros(detail[1]) if node > 2 else zero
                values[field] = new(detail) if node == 2 else array
        return store.types[name](**values)

    def header(seconds):
        return new("std_msgs/msg/Header", stamp=new("builtin_interfaces/msg/Time", sec=seconds + 1))

    def image(index, pixels, encoding):
        rows = np.pad(pixels.reshape(24, -1).view(np.uint8), ((0, 0), (0, 4)))
        layout = {"height": 24, "width": 32, "step": rows.shape[1], "encoding": encoding}
        return new("sensor_msgs/msg/Image", header=header(index), data=rows.ravel(), **layout)

    matrix = {"K" if kind == "ros1" else "k": np.array([16, 0, 15.5, 0, 16, 11.5, 0, 0, 1])}
    sent = [
        ("/depth_camera/color/camera_info", new("sensor_msgs/msg/CameraInfo", width=32, height=24, **matrix))
    ]
    for index in range(3):
        at = new("geometry_msgs/msg/Point", x=index, z=1.25)
        pose = new(
            "geometry_msgs/msg/Pose", position=at, orientation=new("geometry_msgs/msg/Quaternion", w=1)
        )
        sent += [
            (
                "/depth_camera/color/image",
                image(index, np.full((24, 32, 3), (0, 0, 90 * index), "u1"), "bgr8"),
            ),
            ("/pose", new("geometry_msgs/msg/PoseStamped", header=header(index), pose=pose)),
            *[("/depth_camera/depth", image(index, np.full((24, 32), index, "f4"), "32FC1"))] * (index > 0),
        ]
    storage = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
    with (
        rosbag1.Writer(path)
        if kind == "ros1"
        else rosbag2.Writer(path, version=9, storage_plugin=storage) as bag
    ):
        kinds = {topic: message.__msgtype__ for topic, message in sent}
        connections = {
            topic: bag.add_connection(topic, name, typestore=store) for topic, name in kinds.items()
        }
        serialise = store.serialize_ros1 if kind == "ros1" else store.serialize_cdr
        for tick, (topic, message) in enumerate(sent):
            bag.write(connections[topic], tick, serialise(message, message.__msgtype__))
    return next(path.glob("*.mcap")) if kind == "mcap" else path


@pytest.mark.parametrize("kind", ["ros1", "ros2", "mcap"])
def test_a_bag_gives_colour_depth_pose_and_lens(imported, navlens, tmp_path, kind):
    bag = write_bag(tmp_path / "run.bag", kind)
    recording = imported(bag)
    np.testing.assert_allclose(recording[2].rgb[0, 0], (180, 0, 0), atol=3)
    assert [x.decision.depth_m is not None and x.decision.depth_m.max() for x in recording] == [False, 1, 2]
    assert recording.header.hfov_deg == pytest.approx(90)
    assert_walks_along_minus_z(recording, range(3))
    assert "Choose a --topic from /depth_camera/color/image" in navlens("import", bag, "--topic", "x").err
    file = bag if bag.is_file() else next(bag.glob("*.db3"))
    file.write_bytes(file.read_bytes()[:300])
    assert "cannot be read as a bag" in navlens("import", bag).err


def test_depth_under_the_colour_topic_is_preferred_to_another_cameras(tmp_path, monkeypatch):
    header = SimpleNamespace(stamp=SimpleNamespace(sec=1, nanosec=0))
    topics = {"/front/image": "rgb8", "/front/image/depth": "16UC1", "/rear/depth": "16UC1"}
    sent = [(topic, "Image", 1.0, SimpleNamespace(header=header, encoding=x)) for topic, x in topics.items()]
    monkeypatch.setattr(ros, "messages", lambda *_: sent)
    assert ros.read_bag(tmp_path, Options()).warnings == ["Depth is from /front/image/depth."]


def test_a_video_gives_every_frame_or_one_in_so_many(imported, write_video, tmp_path):
    video = write_video(tmp_path / "walk.MP4", 9)
    assert len(imported(video)) == 9 and numbers(imported(video, "--every", 4)) == [0, 2, 4]


def test_a_playlist_named_as_a_video_opens_no_other_file(navlens, write_video, tmp_path):
    write_video(tmp_path / "secret.mp4", 2)
    (tmp_path / "trick.mp4").write_text("ffconcat version 1.0\nfile secret.mp4\n")
    assert "is no video" in navlens("import", tmp_path / "trick.mp4").err


def test_too_many_frames_or_pixels_are_refused_at_once(navlens, write_video, tmp_path, monkeypatch):
    monkeypatch.setattr("navlens.episodes.importing.MAX_STEPS", 5)
    assert "--every" in navlens("import", write_video(tmp_path / "long.mp4", 6)).err
    (tmp_path / "big").mkdir()
    Image.new("1", (9000, 9000)).save(tmp_path / "big" / "0.png")
    assert "Scale the pictures down" in navlens("import", tmp_path / "big").err
