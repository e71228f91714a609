// Shows the frames that the server sends, and asks for the next only once the last is on screen.

import { Filmstrip } from "./filmstrip.js";
import { listenForDrops, runWebcam } from "./inlets.js";
import { listenToMap, showMap } from "./map.js";
import { sleep } from "./pacer.js";
import { listenToPresenter } from "./present.js";
import { listenToSharing } from "./share.js";
import { RerunViewer, ViserViewer } from "./viewers.js";
import { $, dispatchKey, onKey, onView } from "./views.js";
import { listenToDrawer, showDrawer } from "./why.js";

const KEYS = { ArrowUp: 1, KeyW: 1, ArrowLeft: 2, KeyA: 2, ArrowRight: 3, KeyD: 3 };
const SETTLE_MS = 150; // for the still to be painted, as starting the viewers takes the browser seconds
const all = (selector) => document.querySelectorAll(`#workbench ${selector}`);

export const rerun = new RerunViewer();
export const viser = new ViserViewer();
let socket;
let address; // of this tab at the server
let filmstrip;
let onConnected;
/** Resolves to this tab's id once the server knows it, or never will. */
export const connected = new Promise((resolve) => (onConnected = resolve));
let frame = { step: 0, last: 0 };
let wanted = null; // a step that the user asked for and that is not on screen yet

function send(type, values = {}) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type, ...values }));
}

export function seek(step) {
  wanted = Math.max(0, Math.min(step, frame.last));
  send("seek", { step: wanted });
}

function notify(text) {
  $("notice").firstElementChild.textContent = text;
  $("notice").hidden = !text;
}

export function tellGradio(what) {
  $("workbench").dispatchEvent(new Event(what, { bubbles: true }));
}

function sendLayers() {
  send("look", { values: { layers: layers() } });
}

const layers = () => [...all("[data-layer]:checked")].map((box) => box.dataset.layer);

function setLayers(names) {
  for (const box of all("[data-layer]")) box.checked = names.includes(box.dataset.layer);
  sendLayers();
}

async function show(next, rrd) {
  const changed = (key) => next[key] !== frame[key];
  if (!frame.flags || (next.flags.tab === "live" && changed("recording"))) tellGradio("opened");
  if (frame.flags && next.flags.tab === "episode" && changed("recording")) tellGradio("opened");
  if (changed("controls")) tellGradio("controls");
  if (changed("notice") || changed("requests")) notify(next.notice);
  if (next.step === wanted || changed("recording")) wanted = null;
  frame = next;

  const { map, film, ...panels } = frame.parts;
  if (map) showMap(map);
  for (const [id, html] of Object.entries(panels)) $(id).innerHTML = html;
  Object.assign($("workbench").dataset, frame.flags);
  if (film) filmstrip.show(film, frame.size);
  showDrawer(frame);
  for (const element of all("[data-needs]")) {
    const absent = !frame.present[element.dataset.needs];
    element.classList.toggle("absent", absent);
    element.title = (absent && element.dataset.remedy) || "";
  }
  runWebcam(frame.webcam, address, notify);
  $("cursor").max = frame.last;
  $("cursor").value = wanted ?? frame.step;
  $("position").textContent = `step ${frame.step} of ${frame.last}`;
  $("status").textContent = $("status").title = frame.status;
  $("export-progress").textContent = frame.job;
  $("download").hidden = frame.download === null;
  $("download").value = frame.download ?? 0;
  if (frame.still) Object.assign($("still"), { src: frame.still, hidden: false });

  await Promise.all([
    rrd && rerun.show(frame.recording, rrd, frame.step, frame.last).then(() => ($("still").hidden = true)),
    frame.stamp && viser.show(frame.stamp),
  ]);
  const moving = frame.flags.growing || frame.flags.playing;
  for (const viewer of [rerun, viser]) viewer.rest(moving ? 2000 : 300);
  const viewers = [rrd && "rerun", frame.stamp && "viser"].filter(Boolean).join(" ");
  Object.assign($("workbench").dataset, { drawn: frame.step, drawnIn: viewers, drawnOf: frame.recording });
  $("workbench").dispatchEvent(new CustomEvent("drawn", { detail: frame }));
}

function driveOrSeek(event, { view, tab }) {
  const action = KEYS[event.code];
  const live = tab === "live";
  if (view !== "workbench" || !action || (live && event.target === $("cursor"))) return false;
  if (live) send("drive", { action, text: document.querySelector("#instruction input, #instruction textarea").value });
  else if (action !== 1) seek((wanted ?? frame.step) + (action === 2 ? -1 : 1));
  return true;
}

function playback({ key, target }, { view }) {
  const at = wanted ?? frame.step;
  const act = {
    "?": () => $("help-dialog").showModal(),
    ...(view === "workbench" && {
      ",": () => seek(at - 1),
      ".": () => seek(at + 1),
      Home: () => seek(0),
      End: () => send("seek", { step: Number.MAX_SAFE_INTEGER }),
      ...(!target.closest?.("button, summary, [type=checkbox]") && { " ": () => $("play").click() }),
    }),
  }[key];
  act?.();
  return Boolean(act);
}

/** The server enforces the limit too, but only after the browser has sent that much. */
function refuseLargeFiles(event) {
  const limit = Number($("workbench").dataset.maxUploadMb);
  const megabytes = [...(event.target.files ?? [])].reduce((sum, file) => sum + file.size, 0) / 2 ** 20;
  if (megabytes <= limit) return;
  event.stopPropagation();
  event.target.value = "";
  notify(`That is ${Math.ceil(megabytes)} MB, and an upload may take ${limit} MB. Give it to the navlens command instead.`);
}

function listen() {
  window.addEventListener("change", refuseLargeFiles, true);
  $("cursor").oninput = () => seek($("cursor").valueAsNumber);
  $("back").onclick = () => seek((wanted ?? frame.step) - 1);
  $("next").onclick = () => seek((wanted ?? frame.step) + 1);
  $("play").onclick = () => ((wanted = null), send("play"));
  $("plots").onchange = () => send("plot", { name: $("plots").value });
  $("notice").lastElementChild.onclick = () => notify("");
  $("workbench").addEventListener("pointerdown", ({ target }) => {
    const step = target.closest("[data-seek]")?.dataset.seek;
    if (step) seek(Number(step));
  });
  for (const box of all("[data-layer]")) box.onchange = sendLayers;
  onKey(driveOrSeek);
  onKey(playback);
  $("help").onclick = () => $("help-dialog").showModal();
  window.addEventListener("pointerover", ({ target }) => {
    if (target.matches?.("#suggestions button")) target.title = target.innerText; // a long one is cut short
  });
  listenForDrops(address, () => send("dropped"), notify);
  listenToMap(send);
  listenToDrawer(send, seek);
}

function startViewers(visit, rerunFolder) {
  const stopFollowing = () => frame.flags?.camera !== "free" && send("look", { values: { camera: "free" } });
  viser.start($("viser"), `viser/${visit}/?darkMode&fixedDpr=${devicePixelRatio}`, stopFollowing, dispatchKey);
  rerun.start($("rerun"), rerunFolder, seek, dispatchKey).then(
    () => new ResizeObserver(() => send("rerun-height", { pixels: $("pictures").clientHeight })).observe($("pictures")),
    (error) => notify(`The image viewer did not start, as it needs WebGL 2 and WebAssembly: ${error}`),
  );
}

export function connect(visit, rerunFolder) {
  address = `visit/${visit}`;
  socket = new WebSocket(new URL(address, location.href.replace(/^http/, "ws")));
  socket.binaryType = "arraybuffer";
  const firstFrame = new Promise((resolve) => $("workbench").addEventListener("drawn", resolve, { once: true }));
  let rrd = null; // Rerun's bytes come just ahead of the frame that they belong to
  socket.onmessage = ({ data }) => {
    if (data instanceof ArrayBuffer) return void (rrd = new Uint8Array(data));
    show(JSON.parse(data), rrd).finally(() => send("drawn"));
    rrd = null;
  };
  socket.onclose = () => {
    onConnected(visit);
    runWebcam(null);
    $("workbench").dataset.state = "lost";
    notify("The connection to NavLens is lost. Start it again if it has stopped, then reload this page.");
  };
  socket.onopen = () => {
    filmstrip = new Filmstrip($("film"), address, (value) => send("select", { kind: "token", value }));
    listen();
    sendLayers();
    const page = { address, send, layers, setLayers, frame: () => frame };
    listenToPresenter(page);
    listenToSharing(page);
    onConnected(visit);
    let started = false; // they cost seconds and a gigabyte, which other tools' results have no use for
    onView((view) => {
      if (view !== "workbench" || started) return;
      started = true;
      firstFrame.then(() => sleep(SETTLE_MS)).then(() => startViewers(visit, rerunFolder));
    });
  };
}
