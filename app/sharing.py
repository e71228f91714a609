"""The routes behind the Share button and the gallery."""

from functools import cache
from typing import Any

from fastapi import APIRouter, HTTPException, Response

from ..episodes.scratch import scratch_folder
from ..recordings.errors import NavLensError
from ..viewers import pictures
from .access import Access
from .background import Job
from .library import DEMOS, GALLERY, read
from .screen import Screen, screen_of

THUMBNAIL_WIDTH = 240


def sharing(screens: dict[str, Screen], access: Access) -> APIRouter:
    router = APIRouter()

    @router.get("/visit/{visit_id}/link")
    def link(visit_id: str) -> dict[str, Any]:
        """The name by which another tab can open the recording on screen, if it can."""
        visit = screen_of(screens, visit_id).visit
        path = visit.recording.path
        return {"episode": path and visit.library.recordings().get(path), "token": access.watch_token}

    @router.post("/visit/{visit_id}/export/{kind}")
    def export(visit_id: str, kind: str) -> Response:
        from ..viewers.exports import writing

        visit = screen_of(screens, visit_id).visit
        if f".{kind}" not in writing.WRITERS:
            raise HTTPException(404)
        recording, job = visit.recording, Job("The export", is_asked_for=True)
        step = visit.cursor.at(len(recording) - 1) if f".{kind}" in writing.FIGURES else None
        with scratch_folder() as folder:
            path = folder / f"episode.{kind}"
            run = visit.background.start(job, lambda job: writing.export(recording, path, step, job.progress))
            run.result()
            if not path.exists():
                raise NavLensError(job.error or "The export was cancelled.")
            return Response(path.read_bytes(), media_type="application/octet-stream")

    @router.get("/demo/{number}.jpg")
    def thumbnail(number: int) -> Response:
        if number not in range(len(DEMOS)):
            raise HTTPException(404)
        return Response(_thumbnail(number), media_type="image/jpeg")

    return router


@cache
def _thumbnail(number: int) -> bytes:
    cover = read(DEMOS[number])[GALLERY[number]["cover"]]
    return pictures.jpeg(pictures.enlarged(cover.rgb, THUMBNAIL_WIDTH))
