// The two embedded viewers, each in a frame of its own. `show` resolves when the update has been drawn.

import { Pacer, finished, sleep } from "./pacer.js";
import { RerunRecording } from "./rerun_control.js";

const PATIENCE_MS = 10_000; // a viewer that has stalled must not freeze the other panels
const nextFrame = () => new Promise(requestAnimationFrame);

async function repeat(work, done) {
  const deadline = performance.now() + PATIENCE_MS;
  do await work();
  while (!done() && performance.now() < deadline);
}

async function open(frame, url, onKey) {
  await new Promise((onload) => Object.assign(frame, { onload, src: url }));
  frame.contentWindow.addEventListener("keydown", onKey, true);
  return frame.contentWindow;
}

function drawsOnCpu() {
  const gl = document.createElement("canvas").getContext("webgl2");
  const name = gl?.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|software|basic render/i.test(name);
}

function forgoAntialiasing(inner) {
  const { prototype } = inner.HTMLCanvasElement;
  const { getContext } = prototype;
  prototype.getContext = function (type, options) {
    return getContext.call(this, type, { ...options, antialias: false });
  };
}

/** Two things that Viser has no setting for: colours exactly as in the legend, and lines that no wall hides. */
function bringOut(object) {
  if (!object.material) return;
  object.material.toneMapped = false;
  if (object.material.type !== "LineMaterial") return;
  Object.assign(object.material, { depthTest: false, transparent: true }); // transparent things come last
  object.renderOrder = object.material.linewidth;
}

const lasting = new Set();

/** Viser makes a new material for new colours. Its shader would be compiled anew too, unless one of its kind stays. */
function keepShader({ type, material }) {
  const kind = material && [type, material.type, material.vertexColors, material.transparent].join();
  if (!kind || lasting.has(kind)) return;
  lasting.add(kind);
  material.dispose = () => {};
}

/** Rerun's web viewer. `WebHandle` is internal to it, which is why rerun-sdk is pinned. */
export class RerunViewer {
  #handle;
  #canvas;
  #pacer;
  #id = null;
  #recording;
  #step = null; // the last that we set, to tell our own seeks from the user's

  async start(frame, folder, onSeek, onKey) {
    const inner = await open(frame, "page/rerun.html", onKey);
    const { WebHandle, canvas } = await inner.load(new URL(folder, location));
    this.#canvas = canvas;
    this.#pacer = new Pacer(inner);
    inner.addEventListener("keydown", (event) => event.stopPropagation(), true); // no shortcuts of its own
    let pressed = -Infinity;
    inner.addEventListener("pointermove", (event) => event.buttons && (pressed = performance.now()), true);
    inner.addEventListener("pointerup", () => (pressed = performance.now()), true);
    this.#handle = new WebHandle({
      hide_welcome_screen: true,
      check_for_updates_on_startup: false,
      enable_history: false,
      persist: false,
      theme: "dark",
      render_backend: "webgl",
      panel_state_overrides: { top: "Hidden", blueprint: "Hidden", selection: "Hidden", time: "Hidden" },
      on_viewer_event: (json) => {
        const event = JSON.parse(json);
        if (event.type !== "time_update" || performance.now() - pressed > 1500) return;
        const step = Math.round(event.time);
        if (this.#step !== null && step !== this.#step) onSeek((this.#step = step));
      },
    });
    await this.#handle.start(canvas);
  }

  async show(id, rrd, step, lastStep) {
    const handle = this.#handle;
    this.#pacer.hold(PATIENCE_MS);
    if (id !== this.#id) {
      if (this.#id) handle.close_channel(this.#id), this.#recording.close();
      handle.open_channel((this.#id = id), "navlens");
      this.#recording = new RerunRecording(handle, id);
    }
    handle.send_rrd_to_channel(id, rrd);
    this.#step = step;
    await repeat(
      async () => {
        this.#recording.seek(step);
        await nextFrame();
        this.#pacer.paint();
      },
      () => this.step === step && this.#recording.steps.last >= lastStep,
    );
    await finished(this.#canvas);
  }

  rest(ms) {
    this.#pacer?.hold(ms);
  }

  /** The step on screen, by the viewer's own account. */
  get step() {
    return this.#recording.steps.shown;
  }
}

/** Viser's client. It gets its updates from the server, each with a rising stamp. */
export class ViserViewer {
  #inner;
  #pacer;

  async start(frame, url, onOrbit, onKey) {
    const inner = (this.#inner = await open(frame, url, onKey));
    this.#pacer = new Pacer(inner);
    const style = inner.document.createElement("style");
    style.textContent = `html, body { background: ${getComputedStyle(frame).backgroundColor} !important }
      body * { visibility: hidden !important; background: none !important }
      body canvas { visibility: visible !important }`;
    inner.document.head.append(style);
    let pressed; // a click that selects may slip by a pixel or two
    inner.addEventListener("pointerdown", (event) => (pressed = event), true);
    const hasMoved = (event) => pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) > 3;
    inner.addEventListener("pointermove", (event) => event.buttons && hasMoved(event) && onOrbit(), true);
    inner.addEventListener("wheel", onOrbit, true);
    if (drawsOnCpu()) forgoAntialiasing(inner); // which would double the time of a paint
  }

  async show(stamp) {
    if (!this.#pacer) await repeat(nextFrame, () => this.#pacer); // it can connect before its frame has loaded
    const viewer = this.#inner.__viserMutable;
    this.#pacer.hold(PATIENCE_MS);
    await repeat(
      () => (viewer.drainMessageQueue(), sleep(8)),
      () => this.stamp >= stamp,
    );
    await nextFrame(); // by when React has put the update into the scene
    viewer.scene.traverse(bringOut);
    viewer.scene.traverseVisible(keepShader);
    viewer.requestRender();
    this.#pacer.paint();
    await finished(viewer.canvas);
  }

  rest(ms) {
    this.#pacer?.hold(ms);
  }

  get stamp() {
    return this.#inner.__viserMutable.nodePoseData["/stamp"]?.position[0];
  }
}
