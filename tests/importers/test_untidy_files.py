"""Files as crashes, resumed runs and spreadsheets leave them."""

import json
import math
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from navlens.analysis.moments import moments
from navlens.analysis.slices import slices
from navlens.episodes.reports import open_report
from navlens.recordings.errors import NavLensError

rewriting = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
SUMMARY = json.dumps({"sucs_all": 0.5, "spls_all": 0.25, "oss_all": 0.5, "ones_all": 4.0, "length": 2})


def row(key, success=1.0, **changes):
    scores = {"success": success, "spl": success / 2, "os": success, "ne": 1.0 if success else 7.0}
    return json.dumps({"scene_id": "X", "episode_id": key, **scores, "steps": 9} | changes) + "\n"


def test_nan_and_infinity_leave_only_their_own_means(write):
    report = open_report(write("result.json", row(1) + row(2, 0) + row(3, 0, spl=math.nan, ne=math.inf)))
    figures = {name: (report.metrics[name].value, report.metrics[name].count) for name in ("sr", "spl", "ne")}
    assert figures == {"sr": (1 / 3, 3), "spl": (0.25, 2), "ne": (4, 2)}
    assert report.failures["unreachable"] == ["3"]
    assert [text[-16:] for text in report.warnings] == ["Episodes (1): 3."] * 2


def test_a_resumed_run_with_a_glued_summary_a_repeat_and_a_cut_off_line(write):
    text = row(1) + row(10, 0) + SUMMARY + row("0010") + row("11", 0) + row(12)[:40]
    report = open_report(write("result.json", text))
    assert (list(report.rows), report.metrics["sr"].value) == (["1", "10", "11"], 2 / 3)
    cut, repeated, stale = report.warnings
    assert "line 5" in cut and "duplicate" in repeated and repeated.endswith(": 10.")
    assert "2 episodes (3 are here)" in stale


@rewriting
@given(st.integers(1, len(row(2)) - 2), st.sampled_from(["", "\n"]))
def test_wherever_a_line_is_cut_the_rows_around_it_are_kept(write, cut, newline):
    report = open_report(write("result.json", row(1) + row(2)[:cut] + newline + row(3, 0) + row(4)))
    assert list(report.rows) == ["1", "3", "4"] and "line 2" in report.warnings[0]


def test_a_cut_off_document_gives_its_whole_entries(write):
    text = json.dumps({key: {"success": 1, "distance_to_goal": 1.25} for key in "123"}, indent=4)
    report = open_report(write("scores.json", text[: text.rindex("25")]))
    assert list(report.rows) == ["1", "2"] and "entry 3" in report.warnings[0]


def test_a_list_that_is_cut_before_an_entrys_first_field_names_that_entry(write):
    report = open_report(write("scores.json", f'[{row(1).strip()}, {row(2).strip()}, {{"sce'))
    assert list(report.rows) == ["1", "2"] and "entry 3 and" in report.warnings[0]


def test_a_workers_second_file_does_not_stand_in_for_a_missing_worker(write, tmp_path):
    write("stats_ep_ckpt_0_val_unseen_r0_w2.json", {"1": {"success": 1}})
    write("stats_ep_ckpt_0_val_unseen_r0_w2_info.json", {"1": {"collisions_detail": {"steps": [True]}}})
    assert "of its 2 workers' files, only number 0 is here" in open_report(tmp_path).warnings[0]


def test_ids_that_start_again_in_each_scene_are_no_duplicates(write):
    report = open_report(write("result.json", row(0) + row(0, 0, scene_id="mp3d/Y/Y.glb")))
    assert {key: each.failed for key, each in report.rows.items()} == {"X/0": False, "Y/0": True}


@pytest.mark.parametrize(
    "content",
    [
        "episode_id,success,spl,ne\n1,1,0.5,1.5\n2,0,0,7\n",
        "Episode ID;Success;SPL;NE (m)\r\n1;TRUE;0,5;1,5\r\n;;;\r\n2;FALSE;0;7\r\n".encode("utf-8-sig"),
        "id\tSR\tSPL\tNE\n1.0\tyes\t50%\t1.5 m\n2.0\tno\t0%\t7 m\n".encode("utf-16"),
        "My run\n\nid,sr,spl,ne\n001,100,50,1.5\n002,0,0,7\nMean,50,25,4.25\n",
        ",episode_id,success,spl,distance_to_goal\n0,１,1,0.5,1.5\n1,２,0,0,7",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(write, tmp_path, content):
    write("scores.csv", content)
    report = open_report(tmp_path)
    assert {name: each.value for name, each in report.metrics.items()} == {"sr": 0.5, "spl": 0.25, "ne": 4.25}
    assert (report.episodes, report.failures) == (2, {"stopped_far": ["2"]})


def test_each_row_that_a_table_loses_is_named(write):
    report = open_report(write("s.csv", "id,success,ne\n1,1,1\n2,#N/A,1\n,1,1\n4,0.5,1\nTotal,2,4\n5,0"))
    assert (report.episodes, report.metrics["sr"].count, report.metrics["ne"].count) == (3, 1, 3)
    said = " ".join(report.warnings)
    assert all(each in said for each in ("(1): 2.", "line 4 (no id)", "(1): 4.", "line 6 (Total)", "line 7"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.csv", "1,1\n2,0\n", "no header"),
        ("s.csv", "id,success,success\n1,1,0\n", "several columns named success"),
        ("s.csv", "id,success,scene\n1,1,café\n2,0,x\n".encode("cp1252"), "Save it as UTF-8"),
        ("result.json", "", "holds no episode"),
        ("s.json", '{"1": {"success": 1},}', "not whole JSON"),
        ("s.json", "[" * 100_000, "nested too deeply"),
        ("s.json", {"1": [[0, 0], [1, 1]]}, "holds no episode"),
        ("notes.txt", "hello", "holds no results"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_the_cause(write, name, content, message):
    with pytest.raises(NavLensError, match=message):
        open_report(write(name, content))


def test_an_unreadable_run_does_not_hide_its_neighbour(write, tmp_path):
    write("a/result.json", b"\x89PNG\r\n\x1a\n\xff\xfe")
    write("b/result.json", row(1))
    report = open_report(tmp_path)
    assert list(report.rows) == ["1"] and "a/result.json" in report.warnings[0]


NAMES = (
    "episode_id success SR spl ne os steps path scene_id instruction collisions_detail length stop_reason 1 2"
)
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-1, 3) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=8,
)


@rewriting
@given(st.dictionaries(st.sampled_from(NAMES.split()), values, max_size=5))
def test_no_odd_row_costs_the_others_or_puts_nan_in_a_report(write, changes):
    odd = json.dumps(json.loads(row("odd", 0)) | changes)
    report = open_report(write("result.json", row(7) + row(8, 0) + odd))
    assert {"7", "8"} <= report.rows.keys() and json.dumps(report.as_json(), allow_nan=False)
    grouped = sorted(key for ids in report.failures.values() for key in ids)
    assert grouped == sorted(key for key, each in report.rows.items() if each.failed)


@rewriting
@given(values)
def test_any_json_gives_a_report_or_a_message(write, value):
    with suppress(NavLensError):
        report = open_report(write("any.json", json.dumps(value)))
        marks = [moment.step for each in report.rows.values() for moment in moments(each.result)]
        assert json.dumps([report.as_json(), marks, list(slices(report))], allow_nan=False)
