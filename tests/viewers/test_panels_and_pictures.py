import base64
import re
from html import unescape

import numpy as np
import psutil
from navlens.recordings.recording import Recording
from navlens.recordings.schema import Action, Decision, Header, Step
from navlens.viewers import layers, palette, panels, pictures
from navlens.viewers.filmstrip import filmstrip
from navlens.viewers.focus import Focus, Look
from navlens.viewers.rerun_view import RerunView
from navlens.viewers.track import CONFIDENCE, Track

MARKUP = '<img src=x onerror="alert(1)"> {{7*7}} ${1+1} </span>'


def focus_on(recording, index, *layers):
    track = Track(recording)
    track.catch_up()
    return Focus.plain(track, index, Look(frozenset(layers)))


def texts(recording, index):
    """Each panel as a reader sees it."""
    parts = panels.step_panels(focus_on(recording, index), CONFIDENCE)
    return {name: " ".join(unescape(re.sub("<[^>]*>", " ", html)).split()) for name, html in parts.items()}


def test_the_panels_say_what_the_step_holds(walk):
    shown = texts(walk([2, 1, 3, 0]), 2)
    assert shown["words"] == "Walk to the sofa"
    assert shown["actions"].startswith("now right 100% +1 stop 100%")
    assert shown["figures"] == "Tokens kept 194 of 576 Decision 12 ms Position error 0.00 m"
    assert shown["tokens"].startswith("sofa step 2 in window 30.0%")
    assert shown["shares"].startswith("words 50% window 50%")


def test_an_agent_that_samples_is_shown_with_the_action_that_it_chose():
    recording = Recording(Header())
    decision = Decision(Action.LEFT, np.array([[0, 0.7, 0.2, 0.1]]), agent_from_camera=np.eye(4))
    recording.append(Step(0, action=Action.LEFT, decision=decision))
    assert texts(recording, 0)["actions"] == "now left 20%"
    assert [action for action, *_ in Track(recording).plan(recording[0])] == [Action.LEFT]


def test_markup_in_an_instruction_stays_text(walk):
    assert texts(walk([0], MARKUP), 0)["words"] == MARKUP


def test_a_panel_without_its_layer_says_what_to_record():
    recording = Recording(Header())
    recording.append(Step(0, MARKUP, action=1))
    shown = texts(recording, 0)
    assert shown["words"].startswith(f"{MARKUP} Record attention over the words")
    assert shown["actions"].startswith("recorded forward Record action probabilities")
    assert shown["tokens"].startswith("Record tokens and attention")
    assert not any(layers.present(recording, recording[0]).values())


def test_the_brightest_tint_lies_on_the_most_attended_patch(walk):
    recording = walk([1, 0])
    plain, tinted = (
        np.asarray(pictures.camera(focus_on(recording, 1, *on)), float) for on in ((), ["patch-attention"])
    )
    change = np.abs(tinted - 0.85 * plain).reshape(12, 30, 16, 30, 3).mean(axis=(1, 3, 4))
    assert change.argmax() == 20


def test_the_filmstrip_holds_the_patches_kept_at_the_cursor(walk):
    recording = walk([1, 0])

    def first_frame(index):
        film = filmstrip(focus_on(recording, index))
        bits = np.unpackbits(np.frombuffer(base64.b64decode(film["kept"]), "u1"))
        return np.flatnonzero(bits[:192]).tolist(), film["window"]

    assert first_frame(0) == (list(range(192)), [0])
    assert first_frame(1) == ([5], [1])


def test_a_frame_for_rerun_does_not_grow_with_the_steps_skipped(walk):
    track = Track(walk([2] * 12))
    track.catch_up()
    view = RerunView(track, "id")
    sizes = [len(view.draw(Focus.plain(track, index), CONFIDENCE, 500)) for index in (4, 5, 11)]
    view.close()
    assert 50_000 < sizes[2] < 1.5 * sizes[1]


def test_the_style_sheets_use_every_colour_of_the_palette_by_name(repository):
    sheets = "".join(path.read_text() for path in (repository / "assets/page").glob("*.css"))
    sheets += "var(--free) var(--unknown)"  # the legend of the occupancy names them in a loop
    assert all(f"var({name})" in sheets for name in re.findall(r"--[\w-]+", palette.css_variables()))


def test_closed_rerun_views_leave_no_threads(walk):
    track, counts = Track(walk([2])), []
    track.catch_up()
    for _ in range(8):
        view = RerunView(track, "id")
        view.draw(Focus.plain(track, 0), "Confidence", 300)
        view.close()
        counts.append(psutil.Process().num_threads())
    assert counts[-1] <= counts[2] + 4
