"""The Gradio page: four tabs, above the workbench that Live and Episode share and the views of runs."""

import html
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import gradio as gr
import gradio.themes as themes

from ..episodes.breakpoints import BREAKPOINTS
from ..importers.footage.names import VIDEO_SUFFIXES
from ..sim.loading import COMPANION_SUFFIXES, MESH_SUFFIXES
from ..viewers import palette
from ..viewers.layers import LAYERS
from ..viewers.pictures import MAX_DEPTH_M
from ..viewers.rerun_files import VERSION
from ..viewers.templates import templates
from . import setting_up
from .library import DEMOS, GALLERY, MAX_UPLOAD_MB, Library
from .screen import Screen
from .stage import MAX_PEOPLE
from .visit import Visit

FOLDER = Path(str(files("navlens.assets"))) / "page"
HOMES = [f"home:{seed}" for seed in range(1, 13)]
SUGGESTIONS = 3
IMPORT_POSES = [
    ("Footage: its own poses", "auto"),
    ("Footage: odometry", "odometry"),
    ("Footage: DGFM", "dgfm"),
]
OWN_SCENE = "Your own scene has no suggestions. The shipped agent was trained only in the built-in homes."
DAY_S = 86_400  # how long Gradio keeps its own copy of an upload
QUIET: dict[str, Any] = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}
CONNECT = f"""async (visit) => {{
    const page = await import(new URL("page/main.js", location.href));
    page.start(visit, "rerun/{VERSION}");
}}"""
FORWARD_EVENTS = """
    element.addEventListener("opened", () => trigger("submit"));
    element.addEventListener("controls", () => trigger("select"));
"""

Updates = dict[Any, Any]


class Page:
    def __init__(self, screens: dict[str, Screen], library: Library) -> None:
        self._screens, self._library = screens, library
        with gr.Blocks(
            title="NavLens", analytics_enabled=False, fill_width=True, delete_cache=(DAY_S, DAY_S)
        ) as self.blocks:
            logo = (FOLDER / "logo.svg").read_text(encoding="utf-8")
            gr.HTML(f"<h1>{logo}NavLens</h1>", elem_id="brand", js_on_load=None)
            with gr.Tabs(selected=library.first_tab, elem_id="tabs"):
                with gr.Tab("Live", id="live", render_children=True) as self._live:
                    self._live_controls()
                with gr.Tab("Episode", id="episode", render_children=True) as self._episode:
                    self._episode_controls()
                gr.Tab("Runs", id="runs")
                gr.Tab("Compare", id="compare")
            self._workbench = gr.HTML(
                templates.get_template("workbench.html").render(
                    layers=LAYERS,
                    gallery=GALLERY,
                    breakpoints=BREAKPOINTS,
                    palette=palette,
                    max_depth_m=MAX_DEPTH_M,
                    max_upload_mb=MAX_UPLOAD_MB,
                ),
                apply_default_css=False,
                js_on_load=FORWARD_EVENTS,
                elem_id="bench",
            )
            reports = templates.get_template("runs.html").render()
            gr.HTML(reports, apply_default_css=False, js_on_load=None, elem_id="reports-block")
            self._wire()

    def _live_controls(self) -> None:
        with gr.Row(elem_id="setup"):
            self._scene = gr.Dropdown(HOMES, label="Scene", allow_custom_value=True, elem_id="scene")
            self._people = gr.Number(0, label=f"People (0–{MAX_PEOPLE})", elem_id="people")
            self._agent = gr.Dropdown(
                [*self._library.sources.agents], label="Agent", filterable=False, elem_id="agent"
            )
            poses = [("odometry", "auto"), ("DGFM", "dgfm")]
            self._pose = gr.Dropdown(poses, label="Pose by", filterable=False, elem_id="live-pose")
            suffixes = [*MESH_SUFFIXES, *COMPANION_SUFFIXES, *VIDEO_SUFFIXES]
            self._mesh = gr.UploadButton(
                "Upload a scene or video", file_types=suffixes, file_count="multiple", elem_id="mesh"
            )
            self._up = gr.Dropdown(["auto", "y", "z"], label="Its up axis", filterable=False, elem_id="up")
        with gr.Row():
            self._text = gr.Textbox(
                label="Instruction",
                placeholder="Tell the agent where to go, or pick a suggestion",
                container=False,
                max_lines=1,
                elem_id="instruction",
            )
            self._go = gr.Button("Go", variant="primary", elem_id="go")
            self._pause = gr.Button("Pause", interactive=False, elem_classes="expert")
            self._step = gr.Button("Step", elem_classes="expert")
            self._stop = gr.Button("Stop", interactive=False)
            self._reset = gr.Button("Reset")
        with gr.Row(elem_id="suggestions"):
            texts = self._library.first_suggestions(SUGGESTIONS) + [""] * SUGGESTIONS
            self._suggestions = [gr.Button(text, visible=bool(text)) for text in texts[:SUGGESTIONS]]

    def _episode_controls(self) -> None:
        with gr.Row():
            self._recording = gr.Dropdown(label="Recording", container=False, elem_id="recording")
            self._import_pose = gr.Dropdown(
                IMPORT_POSES,
                label="Pose of footage",
                container=False,
                filterable=False,
                elem_id="import-pose",
            )
            self._file = gr.UploadButton("Upload a recording or footage", elem_id="recording-file")
        self._about = gr.HTML(elem_id="about", js_on_load=None)

    def _wire(self) -> None:
        setup = self._describe_scene, [self._scene]
        listing = self._describe_recordings, [self._recording, self._about]
        text, scene, up = self._text, self._scene, self._up
        self._on([self._go.click, text.submit], Visit.go, [text])
        self._on([self._step.click], Visit.step, [text])
        self._on([self._pause.click], Visit.pause)
        self._on([self._stop.click], Visit.stop)
        self._on([self._reset.click], lambda visit: visit.stage.reset())
        for button in self._suggestions:
            self._on([button.click], Visit.go, [button])
            button.click(None, button, text, js="text => text")
        self._on([scene.input, up.input], setting_up.choose_scene, [scene, up], *setup)
        self._on([self._people.input], setting_up.set_people, [self._people])
        self._on([self._agent.input], setting_up.choose_agent, [self._agent])
        self._on([self._pose.input], setting_up.choose_pose, [self._pose])
        self._on(
            [self._import_pose.input],
            lambda visit, name: setattr(visit, "import_pose", name),
            [self._import_pose],
        )
        self._on([self._mesh.upload], setting_up.upload_scene, [self._mesh, up], *setup)
        self._on([self._live.select], lambda visit: visit.switch("live"), only_shows=True)
        self._on([self._episode.select], lambda visit: visit.switch("episode"), [], *listing, only_shows=True)
        self._on(
            [self._recording.input], Visit.choose_recording, [self._recording], *listing, only_shows=True
        )
        self._on([self._file.upload], Visit.upload, [self._file], *listing)

        buttons = [self._go, self._pause, self._stop, *self._suggestions]
        self._on([self._workbench.select], None, [], self._describe_run, buttons)
        self._on([self._workbench.submit], None, [], *setup)
        self._on([self._workbench.submit], None, [], *listing)

        def session(request: gr.Request) -> str | None:
            return request.session_hash

        visit_id = gr.Textbox(visible="hidden")
        self.blocks.load(session, None, visit_id, **QUIET).success(None, visit_id, js=CONNECT)

    def _on(
        self,
        triggers: list[Any],
        act: Callable[..., None] | None,
        inputs: list[Any] | None = None,
        describe: Callable[[Visit], Updates] | None = None,
        outputs: list[Any] | None = None,
        only_shows: bool = False,
    ) -> None:
        """Run `act` on the tab's visit, then bring `outputs` into line with whatever came of it."""

        def handle(request: gr.Request, *values: Any) -> Updates | None:
            assert request.request
            screen = self._screens.get(str(request.session_hash))  # the workbench says why, if there is none
            if screen is None or not screen.visit.answers_to(request.request.scope["role"]):
                return gr.skip() if outputs else None
            if act is not None:
                with screen.visit.acting():
                    if not only_shows:
                        screen.visit.require_rights()
                    act(screen.visit, *values)
            return describe(screen.visit) if describe else None

        gr.on(triggers, handle, inputs, outputs, trigger_mode="always_last", **QUIET)

    def _describe_scene(self, visit: Visit) -> Updates:
        return {
            self._scene: gr.update(value=visit.stage.name, choices=[*visit.cameras, *visit.scenes, *HOMES])
        }

    def _describe_run(self, visit: Visit) -> Updates:
        stage = visit.stage
        state = stage.state
        busy = state in ("running", "loading")
        updates: Updates = {
            self._go: gr.update(interactive=state != "loading"),
            self._pause: gr.update(interactive=state == "running"),
            self._stop: gr.update(interactive=state in ("running", "paused")),
        }
        if busy and not stage.feed:
            return updates | {button: gr.update(interactive=False) for button in self._suggestions}
        texts = stage.suggestions(SUGGESTIONS) + [""] * SUGGESTIONS
        for button, text in zip(self._suggestions, texts, strict=False):
            updates[button] = gr.update(value=text, visible=bool(text), interactive=True)
        if not (stage.scene.items or stage.feed):
            updates[self._suggestions[0]] = gr.update(value=OWN_SCENE, visible=True, interactive=False)
        return updates

    def _describe_recordings(self, visit: Visit) -> Updates:
        recording = visit.opened
        header = recording.header
        facts = {
            "Scene": header.scene,
            "Agent": header.agent,
            "People": header.people,
            "Geometry by": header.estimators,
            "File": None if recording.path in DEMOS or not visit.is_local else recording.path,
        }
        about = "  ·  ".join(f"{name}: {value}" for name, value in facts.items() if value)
        choices = [(name, str(path)) for path, name in visit.recordings().items()]
        return {
            self._recording: gr.update(choices=choices, value=str(recording.path)),
            self._about: f"<p>{html.escape(about)}</p>",
        }


def appearance() -> dict[str, Any]:
    """The arguments of `mount_gradio_app` that give the page its look."""
    font = themes.LocalFont("IBM Plex Sans", weights=(400, 700))
    theme = themes.Base(primary_hue="slate", neutral_hue="slate", font=[font, "sans-serif"]).set(
        body_background_fill_dark="var(--page)",
        background_fill_primary_dark="var(--raised)",
        body_text_color_dark="var(--text)",
        input_background_fill_dark="var(--raised)",
        input_border_color_dark="var(--line)",
        input_border_color_focus_dark="var(--muted)",
        input_border_width="1px",
        input_placeholder_color_dark="var(--muted)",
        block_background_fill_dark="transparent",
        button_border_width="1px",
        button_primary_background_fill_dark="var(--text)",
        button_primary_background_fill_hover_dark="white",
        button_primary_text_color_dark="var(--page)",
        button_primary_text_color_hover_dark="var(--page)",
        button_secondary_background_fill_dark="var(--raised)",
        button_secondary_background_fill_hover_dark="var(--line)",
        button_secondary_border_color_dark="var(--line)",
    )
    sheets = [
        (FOLDER / name).read_text(encoding="utf-8")
        for name in ("page.css", "workbench.css", "why.css", "runs.css", "present.css")
    ]
    # In the head, as Gradio rewrites the selectors of what it is given as `css`.
    head = f"<link rel='icon' href='page/logo.svg'><style>{palette.css_variables()}{''.join(sheets)}</style>"
    scripts = (path.name for path in sorted(FOLDER.glob("*.js")) if path.name != "replay.js")
    head += "".join(f"<link rel='modulepreload' href='page/{name}'>" for name in scripts)
    return {
        "theme": theme,
        "head": head,
        "js": "document.body.classList.add('dark')",
        "favicon_path": str(FOLDER / "logo.svg"),
    }
