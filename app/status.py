"""What the page says about a visit: its state, in words and as flags."""

from typing import Any

from ..episodes.breakpoints import BREAKPOINTS
from .background import Job
from .intake import IMPORT
from .sources import WEBCAM
from .visit import Visit

LIVE = {
    "ready": "Ready. Press Go, or drive with the arrow keys.",
    "loading": "Loading the agent…",
    "running": "Walking",
    "paused": "Paused. Go resumes, and the arrow keys drive.",
    "stop": "The agent chose to stop. Give a follow-up, or reset.",
    "gave_up": "The agent gave up: it could not find what you asked for.",
    "user": "You stopped the agent. Give a follow-up, or reset.",
    "max_steps": "The agent ran out of steps. Give a follow-up, or reset.",
    "failed": "The episode failed. Reset to start again.",
}
ENDINGS = {
    "stop": "the agent chose to stop",
    "gave_up": "the agent gave up, not finding what was asked for",
    "user": "ended by the user",
    "max_steps": "the agent ran out of steps",
    "ended": "the end of the recording",
    "error": "it ended with an error",
    None: "this episode has no ending yet",
}


def describe(visit: Visit) -> dict[str, Any]:
    recording, stage, encoders = visit.recording, visit.stage, visit.encoders
    run, state, progress = stage.run, stage.state, encoders.progress
    feed, job = stage.feed if visit.tab == "live" else None, visit.background.job
    is_idle = visit.tab == "live" and not (run or feed) and progress is None
    unavailable = encoders.error if is_idle else ""
    is_importing = job.title == IMPORT and not job.is_done
    is_received = visit.received is not None and recording is visit.received.recording
    if is_importing:
        status = f"Importing: {_progress(job)}"
    elif feed:
        status = feed.status
    elif is_received:
        ending = recording.stop_reason and ENDINGS.get(recording.stop_reason, recording.stop_reason)
        status = f"From {recording.header.agent or 'your agent'}: {ending or 'live'}"
    elif progress is not None:
        status = f"Downloading the agent's encoders: {progress:.0%}"
    elif visit.tab == "episode":
        changes = recording.header.changes
        what = f"Branch from step {changes[-1].step}" if changes else "Replay"
        status = f"{what}: {ENDINGS.get(recording.stop_reason, recording.stop_reason)}"
    elif unavailable:
        status = "The encoders could not be downloaded. Replay still works."
    elif recording is visit.demo and state == "ready" and visit.may_run:
        status = "A recorded demo. Give an instruction to run the agent live."
    elif place := run and run.place_in_line:
        status = f"The machine is busy with other runs. Yours is number {place} in line."
    elif recording is visit.demo and not visit.may_run:
        status = "A recorded demo. A live run shows here once one starts."
    elif paused_by := run and run.paused_by:
        status = f"Breakpoint: {BREAKPOINTS[paused_by][1]}. Go resumes."
    else:
        status = LIVE.get((run and run.stop_reason) or state, "")
    return {
        "status": status,
        "download": progress,
        "job": "" if job.is_done else _progress(job),
        "notice": visit.notice or (run and run.error) or (feed and feed.error) or unavailable,
        "requests": visit.requests,  # a notice that was dismissed comes back if it is earned again
        # Changes whenever Gradio's buttons and suggestions should.
        "controls": f"{state} {stage.resets} {len(run.recording) if run and state != 'running' else ''}",
        "webcam": stage.resets if stage.source == WEBCAM and state != "failed" else None,
        "flags": {
            "source": stage.source,
            "watching": not visit.may_run,
            "simulated": bool(recording.header.simulator),
            "growing": is_importing
            or (is_received and not recording.complete)
            or (visit.tab, state) == ("live", "running"),
            "state": state,
            "tab": visit.tab,
            "playing": visit.cursor.playing(len(recording) - 1),
            "waiting": recording is stage.preview,
        },
    }


def _progress(job: Job) -> str:
    if job.place_in_line:
        return f"number {job.place_in_line} in line for the machine"
    return "starting" if job.step is None else f"at step {job.step:,}"
