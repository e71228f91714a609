import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from navlens.recordings.errors import NavLensError
from navlens.training.collect import collect
from PIL import Image


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    out = tmp_path_factory.mktemp("dynamic")
    return out, collect(out, 2, seed=3, workers=1)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_depth_poses_and_intrinsics_put_the_person_where_they_walk(dataset):
    out, report = dataset
    walks = [json.loads((out / name / "trajectory.json").read_text()) for name in ("000000", "000001")]
    assert (
        report["frames"] == sum(len(walk["frames"]) for walk in walks) == len(list(out.glob("*/rgb/*.jpg")))
    )
    assert all(walks[0][key] != walks[1][key] for key in ("scene", "camera_height_m", "hfov_deg"))
    for folder, walk in zip(("000000", "000001"), walks, strict=True):
        assert int(walk["scene"].removeprefix("home:")) >= 2_000_000
        in_view = []
        for index, frame in enumerate(walk["frames"]):
            depth, person = (
                np.array(Image.open(out / folder / kind / f"{index:04d}.png")) for kind in ("depth", "person")
            )
            rows, columns = np.indices(depth.shape)
            rays = np.stack([columns, rows, np.ones(depth.shape)], -1) @ np.linalg.inv(walk["intrinsics"]).T
            pose = np.array(frame["world_from_camera"])
            points = (rays * depth[..., None] / 1000) @ pose[:3, :3].T + pose[:3, 3]
            assert pose[1, 3] == pytest.approx(walk["camera_height_m"])
            assert points[..., 1].min() > -0.002 and points[..., 1].max() < 2.602
            assert (np.linalg.norm((points[person] - frame["person"][:3])[:, ::2], axis=1) < 0.7).all()
            in_view.append(person.any())
        assert len(in_view) > 15 and np.mean(in_view) > 0.7


def test_a_full_disk_loses_nothing_and_the_run_resumes_to_the_same_files(dataset, tmp_path, monkeypatch):
    out, write = tmp_path / "resumed", Path.write_bytes
    shutil.copytree(dataset[0], out, ignore=shutil.ignore_patterns("000001"))
    before = contents(out)

    def fill_up(path, content):
        write(path, content[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(NavLensError, match="No space left.*resume"):
        patch.setattr(Path, "write_bytes", fill_up)
        collect(out, 2, seed=3)
    assert contents(out) == before
    (out / ".000001.7.partial").mkdir()  # as a kill leaves it
    (out / ".000001.7.partial" / "trajectory.json").write_text("{")
    assert collect(out, 2, seed=3)["new"] == 1
    assert contents(out) == contents(dataset[0])


def test_a_folder_with_anything_else_in_it_is_left_alone(dataset, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "thesis.txt", dataset[0]):
        before = contents(out)
        with pytest.raises(NavLensError, match="folder"):
            collect(out, 1, seed=4)
        assert contents(out) == before
