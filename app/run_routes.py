"""What the Runs and Compare tabs ask the server. A run is named by its path, which must be one on offer."""

from importlib.resources import files
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from ..analysis.comparison import compare
from ..analysis.moments import moments
from ..analysis.notes import Notes
from ..analysis.table import table, to_csv
from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from . import cases, overview
from .library import Library
from .run_report import run_report
from .screen import Screen

Field = Annotated[str, Body()]
Answer = dict[str, Any]


def run_routes(library: Library, screens: dict[str, Screen]) -> APIRouter:
    router, shelf = APIRouter(prefix="/runs"), library.shelf

    @router.get("/plotly.js")
    def plotly() -> FileResponse:
        return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))

    @router.post("/list")
    def listing(reload: Annotated[bool, Body(embed=True)]) -> Answer:
        if reload:
            shelf.reload()
        runs = [{"run": key, "name": name} for key, name in shelf.names().items()]
        return {"runs": runs, "problems": library.problems}

    @router.post("/overview")
    def run_overview(run: Annotated[str, Body(embed=True)]) -> Answer:
        report = shelf.report(run)
        try:
            return overview.of_run(report, Notes(report.run.path).all())
        except NavLensError as error:  # damaged notes must not hide the run
            return overview.of_run(report, {}) | {"notice": str(error)}

    @router.post("/open")
    def open_episode(run: Field, id: Field, visit: Field, request: Request) -> Answer:
        """Our own recording goes to the tab's workbench. For anything else, the answer holds a trace."""
        report = shelf.report(run)
        row = cases.row_of(report, id)
        answer = cases.heading(report, row)
        try:
            recording = cases.frames_of(row.result)
        except NavLensError, OSError:  # the trace says why
            recording = None
        if not isinstance(recording, Recording) or not (
            visit in screens and screens[visit].visit.answers_to(request.scope["role"])
        ):
            return answer | {"trace": cases.trace(library, report, row)}
        with (visiting := screens[visit].visit).acting():
            visiting.examine(recording, row.departure or 0, moments(row.result))
        return answer

    @router.get("/frame")
    def frame(run: str, id: str, index: Annotated[int, Query(ge=0)]) -> Response:
        frames = cases.frames_of(cases.row_of(shelf.report(run), id).result)
        if frames is None or index >= len(frames) or not (jpeg := frames.jpeg(index)):
            raise HTTPException(404)
        return Response(jpeg, media_type="image/jpeg")

    @router.get("/video")
    def video(run: str, id: str) -> FileResponse:
        result = cases.row_of(shelf.report(run), id).result
        if not cases.is_mp4(result):
            raise HTTPException(404)
        return FileResponse(str(result.video), media_type="video/mp4")

    @router.post("/note")
    def note(run: Field, id: Field, tags: Field, text: Field) -> Answer:
        report = shelf.report(run)
        saved = Notes(report.run.path).set(cases.row_of(report, id).result.id, tags.split(","), text)
        return {"tags": ", ".join(saved.tags), "note": saved.text}

    @router.post("/csv")
    def csv(run: Field, ids: Annotated[list[str], Body()]) -> Response:
        report = shelf.report(run)
        rows = dict(zip(report.rows, table(report, Notes(report.run.path).all()), strict=True))
        return Response(to_csv([rows[key] for key in ids if key in rows]), media_type="text/csv")

    @router.post("/report")
    def report_page(run: Annotated[str, Body(embed=True)]) -> Response:
        return Response(run_report(shelf.report(run)), media_type="application/octet-stream")

    @router.post("/comparison")
    def comparison(a: Field, b: Field) -> Answer:
        return overview.of_comparison(compare(shelf.report(a), shelf.report(b)))

    @router.post("/pair")
    def pair(a: Field, b: Field, id: Field) -> Answer:
        return cases.pair(library, shelf.report(a), shelf.report(b), id)

    return router
