from dataclasses import replace

import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from mcap_ros2.writer import Writer as Ros2Writer
from navlens.recordings import messages
from navlens.recordings.codec import StoredStep, decode, encode
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import camera_pose, quaternion_xyzw
from navlens.recordings.reader import open_recording
from navlens.recordings.recording import Recording
from navlens.recordings.schema import (
    Attention,
    Decision,
    Fate,
    FrameTokens,
    Header,
    MemoryChange,
    Step,
    Truth,
)
from navlens.recordings.writer import Writer
from scipy.spatial.transform import Rotation

HEADER = Header(scene="home:1", settings={"window": 4}, token_labels=("wall",), reference_path=((0, 0, 1.5),))
STEPS = 4


def full_step(index):
    random = np.random.default_rng(index)
    pose = camera_pose(np.array([1.0, 1.25, -index]), 0.3 * index)
    rgb = np.zeros((24, 32, 3), np.uint8) + np.uint8([200, 40 * index, 10])
    decision = Decision(
        action=1,
        action_probs=random.random((4, 4), np.float32),
        depth_m=random.random((6, 8), np.float32) * 9,
        agent_from_camera=pose,
        tokens=FrameTokens(random.random((2, 3, 3), np.float32), random.random((2, 3), np.float32)),
        memory=MemoryChange(np.int32([0]), np.uint8([index]), np.int32([-1])) if index else None,
        attention=Attention(("à", "gauche"), np.float32([0.1, 0.2]), np.int32([3]), np.float32([0.75])),
        scalars={"ms": np.float32(1.5)},
    )
    return Step(index, "à gauche", rgb, 1, decision, Truth(pose[:3, 3], 0.3 * index, pose, np.True_))


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A finished file, and its size after the header and after each step."""
    path = tmp_path_factory.mktemp("format") / "walk.mcap"
    writer = Writer(path, HEADER)
    sizes = [path.stat().st_size]
    for index in range(STEPS):
        writer.append(StoredStep.of(full_step(index)))
        sizes.append(path.stat().st_size)
    writer.close("stop")
    return path, sizes


@given(st.data(), st.sampled_from(["<i4", ">i2", "<u8", "u1", "<f4", ">f8", "<f2", "?"]))
def test_any_array_comes_back_bit_for_bit(data, dtype):
    array = data.draw(arrays.arrays(dtype, arrays.array_shapes(min_dims=0, min_side=0, max_side=24))).T
    back = decode(*encode(array))
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_attention_on_many_tokens_keeps_its_stated_precision_in_few_bytes():
    random, step = np.random.default_rng(0), full_step(0)
    weights, ids = np.exp(random.normal(-9, 3, 3000)).astype("f4"), np.arange(0, 9000, 3, dtype="i4")
    attention = replace(step.decision.attention, token_ids=ids, token_weights=weights)
    stored = StoredStep.of(replace(step, decision=replace(step.decision, attention=attention))).step
    np.testing.assert_allclose(stored.decision.attention.token_weights, weights, rtol=0.0005)
    assert len(zstandard.compress(encode(stored)[1])) < (weights.nbytes + ids.nbytes) / 3


def test_a_step_decided_in_the_future_is_damage(tmp_path):
    writer = Writer(tmp_path / "a.mcap", HEADER)
    for index in range(2):
        writer.append(StoredStep.of(Step(index, decision=Decision(decided_at=2 * index))))
    writer.close("stop")
    assert len(open_recording(tmp_path / "a.mcap")) == 1


def test_every_layer_comes_back(written):
    recording = open_recording(written[0])
    assert (recording.header, len(recording), recording.stop_reason) == (HEADER, STEPS, "stop")
    assert recording.layers == ["rgb", "depth", "pose", "voxels", "tokens", "attention", "actions"]
    assert (recording.image_size, recording.warnings) == ((32, 24), [])
    for index, step in enumerate(recording):
        original = full_step(index)
        np.testing.assert_allclose(step.rgb, original.rgb, atol=3)
        np.testing.assert_allclose(step.decision.depth_m, original.decision.depth_m, atol=0.00051)
        exact = replace(
            step, rgb=original.rgb, decision=replace(step.decision, depth_m=original.decision.depth_m)
        )
        assert encode(exact) == encode(original)


def test_a_live_recording_shows_what_its_file_will(written):
    live = Recording(HEADER)
    for index in range(STEPS):
        live.append(full_step(index))
    assert [encode(step) for step in live] == [encode(step) for step in open_recording(written[0])]


def test_a_step_needs_no_layer(tmp_path):
    writer = Writer(tmp_path / "bare.mcap", Header())
    writer.append(StoredStep.of(Step(0)))
    writer.close("user")
    recording = open_recording(tmp_path / "bare.mcap")
    assert (list(recording), recording.layers, recording.image_size) == ([Step(0)], [], None)
    assert (recording.fates(0).shape, recording.token_points(0).shape) == ((0,), (0, 3))


def test_fates_and_points_are_those_of_the_step_asked_for(written):
    recording = open_recording(written[0])
    assert recording.fates(0).tolist() == [Fate.WINDOW] * 6
    assert recording.fates(2).tolist() == [2] + [Fate.WINDOW] * 17
    assert recording.fates(-1)[0] == 3
    np.testing.assert_array_equal(recording.token_points(2)[6 + 4], full_step(1).decision.tokens.points[1, 1])


@settings(max_examples=300)
@given(data=st.data())
def test_a_file_cut_at_any_byte_opens_up_to_its_last_whole_step(written, data):
    path, sizes = written
    content = path.read_bytes()
    length = data.draw(st.integers(0, len(content)) | st.sampled_from(sizes))
    cut = path.with_name("cut.mcap")
    cut.write_bytes(content[:length])
    try:
        recording = open_recording(cut)
    except NavLensError:
        assert length < sizes[0]
        return
    whole = sum(size <= length for size in sizes[1:])
    assert len(recording) in (whole, whole + 1)  # a step is whole before its message index is
    assert recording.complete != bool(recording.warnings)
    assert length > sizes[-1] or not recording.complete
    assert [encode(step) for step in recording] == [encode(s) for s in open_recording(path)][: len(recording)]


@settings(max_examples=300)
@given(data=st.data())
def test_an_altered_byte_never_alters_a_step(written, data):
    path = written[0]
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    altered = path.with_name("altered.mcap")
    altered.write_bytes(content)
    try:
        recording = open_recording(altered)
    except NavLensError as error:
        assert "altered.mcap" in str(error)
        return
    assert len(recording) == STEPS or recording.warnings
    assert [encode(step) for step in recording] == [encode(s) for s in open_recording(path)][: len(recording)]


@pytest.mark.parametrize("content", [b"", b"hello", b"\x89MCAP0\r\n", b"\x89PNG\r\n\x1a\n" + bytes(99)])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "x.mcap").write_bytes(content)
    with pytest.raises(NavLensError, match="not a NavLens recording"):
        open_recording(tmp_path / "x.mcap")


def test_another_tools_mcap_a_folder_and_a_missing_file_are_refused(tmp_path):
    Ros2Writer(str(tmp_path / "bag.mcap")).finish()
    for name, message in [("bag.mcap", "not a NavLens"), (".", "directory"), ("gone.mcap", "No such file")]:
        with pytest.raises(NavLensError, match=message):
            open_recording(tmp_path / name)


def test_a_newer_format_is_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(messages, "FORMAT_VERSION", 7)
        Writer(tmp_path / "new.mcap", HEADER).close("user")
    with pytest.raises(NavLensError, match="format version 7.*Update NavLens"):
        open_recording(tmp_path / "new.mcap")


def test_nothing_is_overwritten(written):
    before = written[0].read_bytes()
    with pytest.raises(NavLensError, match="already exists"):
        Writer(written[0], HEADER)
    assert written[0].read_bytes() == before


def test_only_numbers_are_read_as_arrays():
    with pytest.raises(ValueError, match="not numeric"):
        decode('{"$array": "|O", "shape": [1], "offset": 0}', bytes(8))


def test_a_stock_reader_finds_ros_messages_through_the_index(written):
    with written[0].open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert len(reader.get_summary().chunk_indexes) == STEPS + 2
        window = {"starting_at": 2 * messages.STEP_NS, "ending_before": 3 * messages.STEP_NS}
        found = {channel.topic: ros for _, channel, _, ros in reader.iter_decoded_messages(**window)}
    assert found[messages.IMAGE].data[:2] == b"\xff\xd8"
    assert found[messages.DEPTH].encoding == "16UC1"
    assert found[messages.CAMERA_INFO].k[0] == pytest.approx(16)
    assert found[messages.TRUE_POSE].pose.position.z == -2


@given(st.tuples(*[st.floats(-3.2, 3.2)] * 3))
def test_quaternions_agree_with_scipy(rotation_vector):
    rotation = Rotation.from_rotvec(rotation_vector)
    assert abs(quaternion_xyzw(rotation.as_matrix()) @ rotation.as_quat()) == pytest.approx(1)
