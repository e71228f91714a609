import re
import subprocess
import sys
from dataclasses import replace

import av
import numpy as np
import pytest
import trimesh
from navlens.app.library import DEMO, DEMOS, read
from navlens.recordings import Recorder
from navlens.recordings.schema import Action
from navlens.viewers.focus import Focus
from navlens.viewers.narration import narrate
from navlens.viewers.track import Track
from PIL import Image
from scipy.spatial import KDTree

HOSTILE = "</script><img src=x onerror=alert(1)> {{7*7}}"


@pytest.fixture
def export(navlens, tmp_path):
    def run(name, source=DEMO, step=7):
        done = navlens("export", source, "--to", tmp_path / name, *(() if step is None else ("--step", step)))
        assert done.code == 0, done.err
        return tmp_path / name

    return run


def test_films_have_a_frame_for_each_step_that_shows_its_camera(export):
    with av.open(str(export("a.MP4"))) as video:
        frames = [frame.to_image() for frame in video.decode(video=0)]
        assert video.streams.video[0].codec_context.name == "h264"
    gif = Image.open(export("a.gif"))
    gif.seek(7)
    assert (len(frames), gif.n_frames) == (7 + 10, 8)
    for sheet in (frames[7], gif.convert("RGB")):
        camera = sheet.resize((32, 24), box=np.multiply((12, 30, 492, 390), sheet.width / 996).tolist())
        assert (
            np.corrcoef(np.ravel(camera), np.ravel(Image.fromarray(read(DEMO)[7].rgb).resize((32, 24))))[0, 1]
            > 0.8
        )


def test_a_figure_is_white_and_as_wide_as_two_columns(export):
    figure = Image.open(export("a.png"))
    assert figure.getpixel((0, 0)) == (255, 255, 255) and round(figure.width / figure.info["dpi"][0]) == 7
    assert export("a.pdf").read_bytes().startswith(b"%PDF")


def test_the_mesh_and_the_cloud_lie_on_each_other_above_the_floor(export):
    cloud, mesh = trimesh.load(export("a.ply")), trimesh.load(export("a.glb"), force="mesh")
    assert len(mesh.faces) > 5000 and np.median(KDTree(cloud.vertices).query(mesh.vertices)[0]) < 0.05
    assert cloud.bounds[:, 1] == pytest.approx((0, 1.7), abs=0.2)


def test_rerun_reads_its_file(export):
    printed = subprocess.check_output(
        [sys.executable, "-m", "rerun", "rrd", "print", export("a.rrd")], text=True
    )
    assert all(
        path in printed for path in ("/world/reconstruction", "/camera", "/signals/Confidence", "Blueprint")
    )


def test_a_page_takes_under_10_mb_for_100_steps(export):
    longest = max(DEMOS, key=lambda path: path.stat().st_size)
    assert export("a.html", longest, None).stat().st_size / len(read(longest)) < 100_000


@pytest.mark.parametrize("kind", ["html", "mp4", "gif", "rrd", "png"])
def test_a_recording_with_nothing_but_words_exports_and_they_stay_text(export, tmp_path, kind):
    with Recorder(tmp_path / "bare.mcap", HOSTILE, scene=HOSTILE) as recorder:
        recorder.step()
    content = export(f"a.{kind}", recorder.path, None).read_bytes()
    assert len(content) > 1000 and (kind != "html" or b"<img src=x" not in content)


def test_a_refused_export_leaves_no_file_and_overwrites_none(navlens, tmp_path):
    with Recorder(tmp_path / "bare.mcap") as recorder:
        recorder.step(action=1)
    (tmp_path / "kept.png").write_text("mine")
    for name, more, words in (
        ("a.ply", (), "no depth"),
        ("a.glb", (), "no depth"),
        ("a.docx", (), "End it in .html"),
        ("a.png", ("--step", 5), "no step 5"),
        ("a.png", ("--dataset", recorder.path), "--dataset is for a run"),
        ("kept.png", (), "already exists"),
    ):
        assert words in navlens("export", recorder.path, "--to", tmp_path / name, *more).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bare.mcap", "kept.png"]


def test_a_run_exports_as_a_report_in_which_instructions_stay_text(export, tmp_path):
    rows = "".join(f"{key},{key % 4 == 0:d},{key},{HOSTILE}\n" for key in range(8))
    (tmp_path / "scores.csv").write_text(f"episode_id,success,distance_to_goal,instruction\n{rows}")
    page = export("report.html", tmp_path / "scores.csv", None).read_text()
    assert "25.0%" in page and "How 6 episodes failed" in page
    assert page.count("&lt;img src=x") == 8 and not re.search("<script|<img", page)


def test_the_plain_line_follows_the_agents_outputs():
    track = Track(read(DEMO))
    track.catch_up()
    focus = Focus.plain(track, 60)
    assert re.fullmatch(r"Turning left, .* the fridge, 3\.\d m away\. .*blue fridge”\.", narrate(focus))
    unsure = replace(
        focus.decision, action=1, action_probs=np.full((1, 4), 0.25), goal_token=None, attention=None
    )
    step = replace(focus.step, action=Action.FORWARD, decision=unsure)
    assert narrate(replace(focus, step=step)) == "Walking forward, though it is unsure."
    assert "driver" in narrate(replace(focus, step=replace(step, action=Action.RIGHT)))
