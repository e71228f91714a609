"""One case of each kind of fault that benchmarks/fuzz_readers.py looks for, on its samples."""

import gzip
import json
import struct
import subprocess
import sys
from dataclasses import replace

import av
import fuzz_samples as samples
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from navlens.agent.checkpoint import load_checkpoint, save_checkpoint
from navlens.analysis.notes import Notes
from navlens.app.uploads import Uploads
from navlens.episodes.reports import open_report
from navlens.importers.footage import bags, trajectories
from navlens.importers.footage.finding import find_footage
from navlens.importers.footage.frames import Options
from navlens.importers.vlnce import read_dataset
from navlens.recordings import NavLensError, open_recording, reader
from navlens.recordings.codec import StoredStep
from navlens.recordings.schema import Decision, Header, MemoryChange, Step, Truth
from navlens.recordings.writer import Writer
from navlens.sim import mesh_files
from rosbags import rosbag1, rosbag2


def read(path):
    """The pictures of some footage, and its warnings."""
    footage = find_footage(path)[0][1](Options())
    return [frame.rgb for frame in footage.frames()], " ".join(footage.warnings)


def change(file, how):
    file.write_bytes(how(file.read_bytes()))


@pytest.mark.parametrize(
    ("limits", "steps", "words"),
    [
        ({"MAX_STEPS": 3}, 3, "over 3 steps"),
        ({"MAX_TOKENS": 8}, 2, "over 8 tokens"),
        ({"MAX_PIXELS": 47}, 0, "over 47 pixels"),
        ({"MAX_STEP_BYTES": 3000}, 0, "a step of over"),
        ({"MAX_RATIO": 0, "MAX_FURTHER_BYTES": 2000}, 0, "unpacks to over"),
    ],
)
def test_a_recording_opens_up_to_a_limit_and_names_it(tmp_path, monkeypatch, limits, steps, words):
    path = samples.recording(tmp_path)
    for name, value in limits.items():
        monkeypatch.setattr(reader, name, value)
    recording = open_recording(path)
    assert len(recording) == steps and words in recording.warnings[0]


@pytest.mark.parametrize(
    "wrong",
    [
        {"instruction": 7},
        {"action": "left"},
        {"truth": Truth(np.zeros(2), 0.0, np.eye(4))},
        {"decision": Decision(goal_pixel=(1.0, None))},
        {"decision": Decision(memory=MemoryChange(np.int32([9]), np.uint8([1]), np.int32([-1])))},
    ],
)
def test_a_step_unlike_the_schema_ends_a_recording_though_its_checksum_is_right(tmp_path, wrong):
    writer = Writer(tmp_path / "a.mcap", Header())
    for step in (Step(0), replace(Step(1), **wrong)):
        writer.append(StoredStep(step))
    writer.close("stop")
    recording = open_recording(tmp_path / "a.mcap")
    assert list(recording) == [Step(0)] and "damaged" in recording.warnings[0]


@pytest.mark.parametrize(
    "note", ["[" * 200_000, '{"tags": [1], "text": ""}', '{"tags": [], "text": null}'], ids=len
)
def test_notes_of_the_wrong_shape_are_refused(tmp_path, note):
    notes = Notes(tmp_path)
    notes.set("1", [], "first")
    notes.file.write_text(f'{{"format_version": 1, "notes": {{"1": {note}}}}}')
    with pytest.raises(NavLensError, match="damaged"):
        notes.all()


def test_weights_that_are_no_numbers_are_refused(tmp_path):
    model = load_checkpoint(samples.checkpoint(tmp_path)).model
    model.order[0, 0] = np.nan
    save_checkpoint(model.requires_grad_(), tmp_path)
    with pytest.raises(NavLensError, match="order holds NaN"):
        load_checkpoint(tmp_path)


@pytest.mark.parametrize(
    "wrong",
    [{"steps": 10**400}, {"goal": [0]}, {"headings": [0]}, {"metrics": {"sr": 9}}, {"success_m": np.nan}],
)
def test_an_own_result_with_impossible_numbers_is_left_out(tmp_path, wrong):
    change(
        samples.evaluation(tmp_path) / "episodes/2.json", lambda x: json.dumps(json.loads(x) | wrong).encode()
    )
    report = open_report(tmp_path)
    assert list(report.rows) == ["0", "1", "3"] and "damaged: 2.json" in report.warnings[0]


def test_half_a_row_is_not_read_as_a_whole_one(tmp_path):
    """Without the SR after it, HA-VLN's plain success would stand for its strict one."""
    (tmp_path / "stats_ckpt_0_val_unseen.json").write_text('{"success": 0.5, "spl": 0.4, "ndtw": 0.6, "S')
    with pytest.raises(NavLensError, match="not whole JSON"):
        open_report(tmp_path)


def test_a_data_set_that_unzips_to_far_more_or_lies_far_away_is_refused(tmp_path):
    far = json.dumps({"episodes": [samples.EPISODE | {"episode_id": 1, "start_position": [1e308, 0, 0]}]})
    for text, words in ((" " * 2**23, "100 times its size"), (far, "start_position")):
        (tmp_path / "val.json.gz").write_bytes(gzip.compress(text.encode()))
        with pytest.raises(NavLensError, match=words):
            read_dataset(tmp_path / "val.json.gz")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("poses.txt", "1" * 200_000),
        ("actions.csv", "step,action\n0," + "1" * 200_000),
        ("actions.csv", "step,action\n0,1\n" + "9" * 5000 + ",1"),
        ("actions.csv", "a,b\n" * 20_000),
    ],
    ids=["long cell", "long CSV cell", "long number", "no header"],
)
def test_a_flooded_sidecar_is_refused_by_name(tmp_path, name, text):
    samples.files({"0.png": samples.pixels(0), name: text})(tmp_path)
    with pytest.raises(NavLensError, match=name):
        read(tmp_path)


def test_a_png_that_fails_its_checksum_is_a_missing_picture(tmp_path):
    samples.files({f"{n}.png": samples.pixels(n) for n in range(3)})(tmp_path)
    change(tmp_path / "1.png", lambda x: x[:-16] + bytes(4) + x[-12:])
    pictures, said = read(tmp_path)
    assert [each is None for each in pictures] == [False, True, False] and "frame 1" in said


def test_a_parquet_file_with_odd_poses_or_too_many_values_is_refused(tmp_path, monkeypatch):
    file = next(samples.interndata(tmp_path).rglob("*.parquet"))
    pyarrow.parquet.write_table(pyarrow.table({"action": [1, 1], "pose.125cm_0deg": [[1.0], [2.0]]}), file)
    with pytest.raises(NavLensError, match="4x4 pose"):
        read(tmp_path)
    monkeypatch.setattr(trajectories, "MAX_VALUES", 3)
    with pytest.raises(NavLensError, match="over 3 values"):
        read(tmp_path)


@pytest.mark.parametrize("kind", ["mp4", "mkv", "webm", "avi", "flv"])
def test_a_video_that_is_cut_off_says_so_and_gives_only_true_frames(tmp_path, kind):
    path = samples.video(kind, tmp_path)
    whole, said = read(path)
    assert (len(whole), said) == (8, "")
    with av.open(str(path)) as container:
        start = [packet.pos for packet in container.demux() if packet.size][-2]
    change(path, lambda data: data[:start])
    pictures, said = read(path)
    assert "is cut off" in said and 0 < len(pictures) < 8
    np.testing.assert_array_equal(pictures, whole[: len(pictures)])


def test_a_whole_video_whose_sound_outlasts_it_is_not_called_cut_off(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        video, audio = (
            container.add_stream("libx264", 60, width=64, height=48),
            container.add_stream("aac", 44100),
        )
        sound = av.AudioFrame.from_ndarray(np.zeros((2, 44100), "f4"), "fltp", "stereo")
        sound.sample_rate, sound.pts = 44100, 0
        for frame in [*(av.VideoFrame.from_ndarray(samples.pixels(n)) for n in range(6)), None]:
            container.mux(video.encode(frame))
        container.mux(audio.encode(sound) + audio.encode())
    pictures, said = read(tmp_path / "a.mkv")
    assert (len(pictures), said) == (6, "")


def test_a_huge_video_frame_is_never_decoded(tmp_path):
    change(samples.video("gif", tmp_path), lambda x: x[:6] + struct.pack("<HH", 9000, 9000) + x[10:])
    with pytest.raises(NavLensError, match="scale the pictures down"):
        read(tmp_path / "walk.gif")


@pytest.mark.parametrize("packing", ["BZ2", "LZ4", "MESSAGE", "STORAGE"])
def test_a_compressed_bag_is_read_up_to_a_limit(tmp_path, monkeypatch, packing):
    if is_ros1 := packing in ("BZ2", "LZ4"):
        writer = rosbag1.Writer(tmp_path / "run.bag")
        writer.set_compression(writer.CompressionFormat[packing])
    else:
        writer = rosbag2.Writer(tmp_path / "run.bag", version=9, storage_plugin=rosbag2.StoragePlugin.MCAP)
        writer.set_compression(rosbag2.CompressionMode[packing], rosbag2.CompressionFormat.ZSTD)
    with writer:
        samples.fill_bag(writer, is_ros1)
    assert [each.shape for each in read(tmp_path / "run.bag")[0]] == [(6, 8, 3)] * 4
    monkeypatch.setattr(bags, "MAX_CHUNK_BYTES", 2500)
    with pytest.raises(NavLensError, match="a chunk of it holds over|exceeds limit 2500"):
        read(tmp_path / "run.bag")


def test_an_mcap_file_that_lost_a_chunk_is_refused(tmp_path):
    file = next(samples.ros2_mcap(tmp_path).glob("*.mcap"))
    opcode = file.read_bytes().rindex(b"zstd", 0, file.read_bytes().rindex(b"\x28\xb5\x2f\xfd")) - 41
    change(file, lambda data: data[:opcode] + b"\x86" + data[opcode + 1 :])
    with pytest.raises(NavLensError, match="of its 16 messages"):
        read(file)


@pytest.mark.parametrize(
    ("how", "words"),
    [
        (lambda x: x[: x.rindex(b"\n3 ")], "cut off"),
        (lambda x: x[: x.rindex(b"\n3 ")] + b"\n3 0 1 -1\n", "negative index"),
        (lambda x: x.replace(b"1.5", b"9000.5"), "square metres"),
    ],
)
def test_a_mesh_that_is_cut_off_or_vast_or_wraps_an_index_is_refused(tmp_path, how, words):
    change(samples.mesh("room.ply", tmp_path, encoding="ascii"), how)
    with pytest.raises(NavLensError, match=words):
        mesh_files.read_mesh(tmp_path / "room.ply")


@pytest.mark.parametrize("limit", ["MOST_TEXTURE_PIXELS", "MOST_PIXELS"])
def test_textures_past_a_limit_are_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(mesh_files, limit, 99)
    with pytest.raises(NavLensError, match="Scale them down"):
        mesh_files.read_mesh(samples.mesh("room.glb", tmp_path))


@pytest.mark.parametrize("name", ["", "a/0.png", "a/0.png/b", "a\0", "x" * 300, "a/" * 1500], ids=len)
def test_a_dropped_name_that_cannot_be_stored_is_refused(name):
    uploads = Uploads()
    uploads.new_file("a/0.png", 0).touch()
    with pytest.raises(NavLensError, match="Rename it"):
        uploads.new_file(name, 0)
    uploads.close()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_fuzzing_finds_no_fault(repository):
    subprocess.run([sys.executable, repository / "benchmarks/fuzz_readers.py", "--cases", "8"], check=True)
