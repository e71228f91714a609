"""What the workbench's messages do."""

from dataclasses import asdict, replace
from typing import Any

from pydantic import BaseModel, FiniteFloat, Json, TypeAdapter, ValidationError

from ..recordings.errors import NavLensError
from ..recordings.schema import SWAPS, Change, is_kept
from ..viewers.focus import Look
from .background import Job
from .library import DEMOS
from .screen import Screen

# These may wait or be refused. All others only change what is shown, which takes no time.
COMMANDS = ("drive", "place", "fork", "diagnose", "decide", "branch", "dropped", "demo", "link")
_LOOK, _CHANGE = TypeAdapter(Look), TypeAdapter(Change)


def adjust(screen: Screen, message: dict[str, Any]) -> None:
    visit = screen.visit
    inquiry = visit.member.inquiry
    match message:
        case {"type": "seek", "step": int(step)}:
            visit.cursor.seek(step, len(visit.recording) - 1)
        case {"type": "play"}:
            visit.cursor.toggle(len(visit.recording) - 1)
        case {"type": "look", "values": dict(values)}:
            screen.look = _LOOK.validate_python(asdict(screen.look) | values)
            inquiry.forget_refusals()
        case {"type": "select", "kind": str(kind), "value": value}:
            screen.select(kind, value)
        case {"type": "lab", "key": str(key), "value": str(value)}:
            try:
                inquiry.set_in_lab(key, value)
                visit.notice = ""
            except NavLensError as error:
                visit.notice = str(error)
        case {"type": "lab-reset"}:
            inquiry.lab_settings, inquiry.lab_resets = {}, inquiry.lab_resets + 1
            screen.look = replace(screen.look, mask="lab")
        case {"type": "cancel"}:
            visit.background.job.is_cancelled = True
        case {"type": "breakpoints", "names": list(names)}:
            visit.stage.set_breakpoints(frozenset(names))
        case {"type": "plot", "name": str(name)}:
            screen.plot = name
        case {"type": "rerun-height", "pixels": int(pixels)}:
            screen.rerun_height = pixels
            if visit.tab == "live" and visit.may_run:
                visit.encoders.warm_up()


def command(screen: Screen, message: dict[str, Any]) -> None:
    visit = screen.visit
    with visit.acting():
        if message["type"] not in ("branch", "demo", "link"):
            visit.require_rights()
        member, index = visit.member, visit.cursor.at(len(visit.recording) - 1)
        match message:
            case {"type": "drive", "action": action, "text": text}:
                visit.drive(action, text)
            case {"type": "place", "x": x, "z": z, "heading": heading}:
                visit.stage.place(x, z, heading)
            case {"type": "fork", "form": dict(form)}:
                member.fork(_change(screen, form, index))
            case {"type": "demo", "number": int(number)} if number in range(len(DEMOS)):
                visit.play_demo(DEMOS[number])
            case {"type": "link", "state": dict(state)}:
                _follow_link(screen, state)
            case {"type": "dropped"}:
                visit.upload(visit.uploads.finish())
            case {"type": "diagnose"}:
                member.diagnose()
            case {"type": "decide"}:
                inquiry, settings = member.inquiry, member.inquiry.lab_settings

                def work(job: Job) -> None:
                    decision = inquiry.explainer.decision_under(index, settings, job.progress)
                    inquiry.answers["decision"] = (index, *settings.items()), decision

                visit.background.start(Job("The replay", is_asked_for=True), work)
            case {"type": "branch", "key": int(key)}:
                for relative in member.family():
                    if id(relative) == key:
                        visit.examine(relative.recording, min(index, len(relative.recording) - 1), ())


class _Link(BaseModel):
    episode: str
    step: int = 0
    pick: Json[tuple[str, int | list[FiniteFloat] | None]] = ("", None)


def _follow_link(screen: Screen, state: dict[str, str]) -> None:
    visit = screen.visit
    try:
        link = _Link.model_validate(state)
        look = _LOOK.validate_python(
            asdict(screen.look) | {x: state[x] for x in ("pane", "camera") if x in state}
        )
    except ValidationError:
        raise NavLensError("This link is cut off or damaged. Ask for it again.") from None
    path = next((path for path, name in visit.library.recordings().items() if name == link.episode), None)
    if path is None:
        raise NavLensError(
            f"This link's episode, {link.episode[:100]}, is not here. Start NavLens on its file."
        )
    visit.open(str(path))
    visit.examine(visit.opened, min(max(link.step, 0), len(visit.opened) - 1), ())
    visit.member.inquiry.pick, screen.look = link.pick, look


def _change(screen: Screen, form: dict[str, str], index: int) -> Change:
    """What the What-if form asks for. It names only the boxes that are ticked."""
    member, ids = screen.visit.member, screen.selected
    fates = member.recording.fates(index)
    ids = ids[ids < len(fates)]
    is_there = is_kept(fates[ids])
    values = {
        "step": index,
        "instruction": form.get("instruction", "").strip() or None,
        "action": form.get("action") or None,
        "settings": member.inquiry.lab_settings if "settings" in form else {},
        "removed": ids[is_there].tolist() if form.get("tokens") == "remove" else (),
        "restored": ids[~is_there].tolist() if form.get("tokens") == "restore" else (),
    }
    return _CHANGE.validate_python(values | {swap: swap in form for swap in SWAPS})
