"""What the Runs and Compare tabs are told, without a browser."""

import shutil

import pytest
from made_runs import ROUTE, TURN_STEP, WRONG_TURN, filmed_run, scores, write
from navlens.analysis.notes import Notes
from navlens.app import cases
from navlens.app.access import Access
from navlens.app.encoders import Encoders
from navlens.app.guard import Guard
from navlens.app.library import DEMO, DEMOS, Library, read
from navlens.app.screen import Screen
from navlens.app.server import create_app
from navlens.app.visit import Visit
from starlette.testclient import TestClient


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    filmed_run(root / "filmed")
    result = {"id": "e", "metrics": {"sr": 0}, "path": WRONG_TURN, "reference": ROUTE, "goal": ROUTE[-1]}
    write(root / "own/plan.json", {"agent": "random"})
    write(root / "own/episodes/e.json", result | {"collisions": [3], "recording": "episodes/e.mcap"})
    shutil.copy(DEMO, root / "own/episodes/e.mcap")
    return root


@pytest.fixture(scope="module")
def library(root):
    return Library([root])


@pytest.fixture(scope="module")
def client(library):
    app = create_app(library, Access())
    with TestClient(Guard(app, "testserver", Access())) as client:
        client.screens = app.state.screens
        yield client


def ask(client, route, **body):
    response = client.post(f"/runs/{route}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def test_our_own_episode_goes_to_the_workbench_at_its_departure(client, library, root):
    visit = Visit(library, Encoders())
    screen = client.screens["tab"] = Screen(visit)
    assert "trace" not in ask(client, "open", run=str(root / "own"), id="e", visit="tab")
    frame = screen.frame()
    assert (visit.recording.path, frame["step"]) == (root / "own/episodes/e.mcap", TURN_STEP)
    assert all(f"mark {kind}" in frame["parts"]["events"] for kind in ("departure", "collision", "closest"))
    picture = client.get("/runs/frame", params={"run": str(root / "own"), "id": "e", "index": 2})
    assert picture.content == read(DEMO).jpeg(2)


def test_only_runs_on_offer_and_their_own_pictures_are_served(client, root, tmp_path):
    filmed_run(tmp_path)
    outside, inside = str(tmp_path / "result.json"), str(root / "filmed/result.json")
    refusal = client.get("/runs/video", params={"run": outside, "id": "101"})
    assert refusal.status_code == 400 and "not on offer" in refusal.text
    asked = [("video", "101", 0), ("video", "104", 0), ("frame", "102", 9), ("frame", "102", 10)]
    answers = [
        client.get(f"/runs/{route}", params={"run": inside, "id": key, "index": index})
        for route, key, index in asked
    ]
    assert [answer.status_code for answer in answers] == [200, 404, 200, 404]


def test_reload_finds_new_runs_and_episodes(client, root):
    file = write(root / "growing/result.json", scores(1, 1, "loft", "Go."))
    assert str(file) in [each["run"] for each in ask(client, "list", reload=True)["runs"]]
    assert len(ask(client, "overview", run=str(file))["rows"]) == 1
    odd = scores(2, 0, "loft", "Half an emoji: \ud83d") | {"spl": float("nan"), "ne": float("inf")}
    write(file, scores(1, 1, "loft", "Go."), odd)
    ask(client, "list", reload=True)
    row, _ = ask(client, "overview", run=str(file))["rows"]
    assert (row["id"], row["spl"], row["ne"]) == ("2", None, None)
    assert "Half an emoji" in ask(client, "open", run=str(file), id="2", visit="")["trace"]["html"]


def test_damaged_notes_do_not_hide_the_run(client, root):
    run = root / "filmed/result.json"
    write(Notes(run).file, "no notes")
    overview = ask(client, "overview", run=str(run))
    assert len(overview["rows"]) == 4 and "damaged" in overview["notice"]


def test_every_demo_is_listed_and_the_first_is_on_screen(repository):
    visit = Visit(Library([]), Encoders())
    shipped = sorted(path.name for path in (repository / "assets/demos").glob("*.mcap"))
    listed = [path for path, name in visit.recordings().items() if name.startswith("Demo: ")]
    assert [path.name for path in listed] == shipped and visit.recording.path.name == shipped[0]
    for path in DEMOS:
        visit.open(str(path))
        assert visit.opened.path == path


def test_real_trajectories_all_draw_over_their_reference_paths(shared_data):
    library = Library([shared_data("traj-grid2sim"), shared_data("mp3d-connectivity")], shared_data("r2r-ce"))
    report = library.shelf.report(*library.shelf.sources)
    assert len(report.rows) == 420
    for row in report.rows.values():
        lines = {each["name"]: each for each in cases.trace(library, report, row)["charts"]["map"]["data"]}
        assert "floor graph" in lines
        for axis in "xy":
            assert lines["path"][axis][0] == pytest.approx(lines["reference path"][axis][0], abs=0.3)
