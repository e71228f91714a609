"""A file of each format version, as it was written then. Never write one again: add a folder beside v1."""

import json
import shutil
from pathlib import Path

import fuzz_samples
import numpy as np
import pytest
from navlens.agent import checkpoint
from navlens.analysis import notes
from navlens.recordings import NavLensError, messages, open_recording

HERE = Path(__file__).parent


def kept(name, newest):
    return pytest.mark.parametrize(
        "file", [HERE / f"v{x}" / name for x in range(1, newest + 1)], ids=lambda x: x.parent.name
    )


def make_newer(file, version):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"format_version": version}))


@kept("recording.mcap", messages.FORMAT_VERSION)
def test_a_recording_opens_and_a_newer_one_is_refused_by_name(file, navlens, tmp_path):
    recording = open_recording(file)
    step = recording[3]
    assert (len(recording), recording.stop_reason, recording.header.scene) == (4, "stop", "home:1")
    assert recording.layers == ["rgb", "depth", "pose", "voxels", "tokens", "attention", "actions"]
    assert (step.instruction, step.action, step.truth.position.tolist()) == ("Go", 1, [0, 0, -0.75])
    assert step.rgb.shape == (6, 8, 3) and recording.fates(3).tolist() == [3] + [0] * 15
    np.testing.assert_allclose(step.decision.depth_m * 1000, fuzz_samples.depth_mm(3)[::8, ::8], atol=0.01)

    key, newer = b"format_version\1\0\0\0", messages.FORMAT_VERSION + 1
    own = key + file.parent.name[1:].encode()
    (tmp_path / "new.mcap").write_bytes(file.read_bytes().replace(own, key + b"%d" % newer))
    refusal = navlens("inspect", tmp_path / "new.mcap")
    assert refusal.code == 1 and f"new.mcap has format version {newer}" in refusal.err


@kept("notes.json", notes.FORMAT_VERSION)
def test_notes_open_and_newer_ones_are_refused_by_name(file, tmp_path):
    own = notes.Notes(tmp_path)
    own.file.parent.mkdir(exist_ok=True)
    shutil.copy(file, own.file)
    assert own.all() == {"7": notes.Note(("door", "दरवाज़ा"), "Turns early.")}
    make_newer(own.file, notes.FORMAT_VERSION + 1)
    with pytest.raises(NavLensError, match=f"{own.file.name} has format version {notes.FORMAT_VERSION + 1}"):
        own.all()


@kept("checkpoint.zip", checkpoint.FORMAT_VERSION)
def test_a_checkpoint_loads_and_a_newer_one_is_refused_by_name(file, tmp_path):
    """Its weights repeat four values, so that it zips to a few kilobytes."""
    shutil.unpack_archive(file, tmp_path / "head")
    loaded = checkpoint.load_checkpoint(tmp_path / "head")
    assert loaded.kind == "control"
    for weight in loaded.model.parameters():
        np.testing.assert_array_equal(weight.ravel(), np.arange(weight.numel()) % 4 / 8)
    make_newer(tmp_path / "head" / checkpoint.CONFIG, checkpoint.FORMAT_VERSION + 1)
    with pytest.raises(NavLensError, match=f"head has checkpoint format {checkpoint.FORMAT_VERSION + 1}"):
        checkpoint.load_checkpoint(tmp_path / "head")
