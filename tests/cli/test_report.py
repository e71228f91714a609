import csv
import json
import subprocess
import sys

import pytest
from navlens.analysis.notes import Notes

SCORES = 'episode_id,success,ne,instruction\n1,1,1.0,Go.\n2,0,NaN,"=1+1"\n3,0,8.0,Stop.\n'


@pytest.fixture
def scores(tmp_path):
    (tmp_path / "scores.csv").write_text(SCORES)
    return tmp_path / "scores.csv"


def test_a_real_run_has_its_known_failures_each_in_one_group(navlens, shared_data):
    run = shared_data("eval-cwp-stats/cont-cwp-cma-ori")
    found = navlens("report", run, "--dataset", shared_data("r2r-ce"), "--json").json()
    failed = [key for ids in found["failures"].values() for key in ids]
    assert (found["episodes"], round(found["metrics"]["sr"], 6)) == (1839, 0.408374)
    assert (len(failed), len(set(failed)), len(found["failures"]["reached_and_left"])) == (1088, 1088, 198)
    assert found["rules"].keys() == found["failures"].keys() and found["metrics"]["cr"] is None
    assert list(found["slices"]) == ["Scene", "Path length", "Instruction length", "Instruction words"]


def test_two_real_runs_have_their_known_fixed_and_broken(navlens, shared_data):
    runs = [shared_data(f"eval-cwp-stats/cont-cwp-{name}-ori") for name in ("cma", "vlnbert")]
    found = navlens("compare", *runs, "--json").json()
    assert (found["shared"], len(found["fixed"]), len(found["broken"]), found["fair"]) == (
        1839,
        321,
        262,
        True,
    )


def test_the_text_gives_denominators_unknowns_and_rules(navlens, scores):
    ran = navlens("report", scores)
    for text in ("3 episodes", "over 2 of 3 episodes", "unknown", "Failures: 2", "It stopped beyond twice"):
        assert text in ran.out
    assert ran.code == 0 and "NE is missing or NaN" in ran.err


def test_the_text_of_a_comparison_names_what_was_fixed(navlens, scores, tmp_path):
    (tmp_path / "b.csv").write_text("id,success\n2,1\n3,0\n")
    ran = navlens("compare", scores, tmp_path / "b.csv")
    assert "Shared episodes: 2" in ran.out and "Fixed by B: 1, such as 2" in ran.out and "share" in ran.err


def test_the_export_carries_notes_overwrites_nothing_and_is_no_second_run(navlens, scores, tmp_path):
    Notes(scores).set("3", ["door"], "@me")
    before = navlens("report", tmp_path, "--csv", tmp_path / "out.csv", "--json").json()
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[1]["instruction"], rows[1]["ne"]) == ("'=1+1", "")
    assert (rows[2]["group"], rows[2]["tags"], rows[2]["note"]) == ("stopped_far", "door", "'@me")
    assert navlens("report", tmp_path, "--json").json() == before
    assert navlens("report", tmp_path / "out.csv", "--json").json()["metrics"] == before["metrics"]
    assert navlens("report", scores, "--csv", scores).code == 1 and scores.read_text() == SCORES


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "does not exist"),
        (["empty"], "holds no results"),
        (["scores.csv", "--dataset", "absent"], "Name an episode file"),
        (["scores.csv", "--dataset", "empty"], "holds no episode file"),
        (["scores.csv", "--dataset", "means.json"], "is not an R2R-CE"),
        (["means.json", "--csv", "out.csv"], "only averages"),
    ],
)
def test_bad_input_is_one_short_message(navlens, scores, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "means.json").write_text('{"success": 0.4}')
    ran = navlens("report", *arguments, "--json")
    assert (ran.code, ran.out, ran.err.count("\n")) == (1, "", 1) and message in ran.err


def test_a_report_imports_nothing_heavy(scores):
    command = [sys.executable, "-X", "importtime", "-c", "from navlens.app.cli import main; main()"]
    ran = subprocess.run([*command, "report", scores], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"torch", "gradio", "plotly", "trimesh", "numba"}


def test_our_own_run_reports_as_it_evaluated_and_survives_damage(navlens, tmp_path):
    options = ("--agent", "random", "--episodes", 3, "--max-steps", 5, "--workers", 1, "--json")
    evaluated = navlens("eval", *options, "--out", tmp_path).json()
    reported = navlens("report", tmp_path, "--json").json()
    assert all(reported[key] == evaluated[key] for key in ("episodes", "metrics", "failures", "warnings"))
    assert navlens("compare", tmp_path, tmp_path, "--json").json()["shared"] == 3
    first, second, _ = sorted(tmp_path.glob("episodes/*.json"))
    first.write_text(first.read_text()[:50])
    second.write_text(json.dumps(json.loads(second.read_text()) | {"stop_reason": "gave_up"}))
    damaged = navlens("report", tmp_path, "--json").json()
    assert damaged["episodes"] == 2 and first.name in damaged["warnings"][0]
    assert damaged["failures"]["gave_up"] == [second.stem]
