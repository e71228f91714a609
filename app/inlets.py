"""The routes by which frames come in: from a `Recorder`, a robot's client, a webcam, or a drop."""

import asyncio
import re
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.datastructures import UploadFile

from ..agent.others import wire
from ..recordings.errors import NavLensError
from ..recordings.folders import recordings_folder
from ..recordings.streaming import MAX_PIECE_BYTES
from .library import MAX_UPLOAD_MB, Library
from .screen import Screen, screen_of

MAX_INCOMING_GB = 4  # of one recording
MAX_PICTURE_MB = 8  # from a webcam, or all that a robot sends at once
MCAP_MAGIC = b"\x89MCAP0\r\n"


def inlets(library: Library, screens: dict[str, Screen]) -> APIRouter:
    router = APIRouter()

    @router.post("/incoming/{name}")
    async def incoming(name: str, offset: int, request: Request) -> int:
        """Answers with the file's size. A piece that does not begin there is not taken."""
        _limit(request, MAX_PIECE_BYTES)
        if not re.fullmatch(r"[\w-]{1,100}\.mcap", name):
            raise NavLensError("That is no name for a recording.")
        path = recordings_folder() / f"{name.removesuffix('.mcap')}-received.mcap"
        size = _append(path, offset, await request.body())
        if offset == 0:
            library.received = library.on_air = path
        return size

    @router.post("/visit/{visit_id}/webcam", status_code=204)
    async def webcam(visit_id: str, request: Request) -> None:
        _limit(request, MAX_PICTURE_MB * 2**20)
        await asyncio.to_thread(screen_of(screens, visit_id).visit.stage.offer_jpeg, await request.body())

    @router.post("/visit/{visit_id}/drop", status_code=204)
    async def drop(visit_id: str, name: str, request: Request, number: int = 0) -> None:
        size = _limit(request, MAX_UPLOAD_MB * 2**20)
        with screen_of(screens, visit_id).visit.uploads.new_file(name, size, number == 0).open("xb") as file:
            async for piece in request.stream():
                file.write(piece)

    if robot := library.sources.robot:

        @router.post("/eval_vln")
        @router.post("/eval_dual")
        async def answer_robot(request: Request) -> Response:
            _limit(request, MAX_PICTURE_MB * 2**20)
            route = wire.STREAMVLN if request.url.path.endswith(wire.STREAMVLN) else wire.INTERNNAV
            async with request.form(max_files=2, max_fields=4) as form:
                files = {name: await x.read() for name, x in form.items() if isinstance(x, UploadFile)}
                reply = await asyncio.to_thread(robot.answer, route, files, str(form.get("json")))
            return Response(reply, media_type="application/json")

    return router


def _limit(request: Request, most_bytes: int) -> int:
    """The server holds a body to the length that it declares."""
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "Send a Content-Length.")
    if (size := int(request.headers.get("content-length", 0))) > most_bytes:
        raise HTTPException(413, f"One request may take {most_bytes >> 20} MB.")
    return size


def _append(path: Path, offset: int, piece: bytes) -> int:
    size = path.stat().st_size if path.exists() else 0
    if offset != size:
        return size
    if not size and not piece.startswith(MCAP_MAGIC):
        raise NavLensError("That is not the start of a recording.")
    if size + len(piece) > MAX_INCOMING_GB * 2**30:
        raise NavLensError(f"A recording that is streamed may take {MAX_INCOMING_GB} GB.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        return size + file.write(piece)
