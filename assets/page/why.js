// The "Ask why" drawer, and the clicks that select. The server holds the state, and sends each pane as HTML.

import { patchAt } from "./filmstrip.js";
import { $, onKey, showCase, turnTo } from "./views.js";

let frame;
let grid = [0, 0];
let lastPane = "selection";

export function showDrawer(next) {
  frame = next;
  grid = frame.parts.film?.grid ?? grid;
  lastPane = frame.flags.pane || lastPane;
  for (const tab of $("why").querySelectorAll("nav [data-set]")) tab.ariaPressed = tab.dataset.name === frame.flags.pane;
  $("ask-why").ariaPressed = Boolean(frame.flags.pane);
  const camera = document.querySelector("[data-look=camera]");
  camera.value = frame.flags.camera;
  const [kind, value] = frame.pick ?? [];
  $("things").value = ["object", "room"].includes(kind) ? `${kind}:${value}` : "";
}

/** "token:12" as a selection. An empty text selects nothing. */
function selection(text) {
  const [kind, value] = text.split(":");
  return { kind, value: Number(value ?? 0) };
}

function showValue(input) {
  const output = input.closest("label")?.querySelector("output");
  if (output) output.value = input.value;
}

export function listenToDrawer(send, seek) {
  const look = (values) => send("look", { values });
  const selectPatch = (event, element, first) => {
    const patch = frame.size && grid[0] ? patchAt(event, element, grid, frame.size[0] / frame.size[1]) : null;
    if (patch !== null) send("select", { kind: "token", value: first + patch });
  };
  $("patches").onclick = (event) => selectPatch(event, $("patches"), frame.step * grid[0] * grid[1]);
  $("ask-why").onclick = () => look({ pane: frame.flags.pane ? "" : lastPane });
  $("things").onchange = () => send("select", selection($("things").value));

  // On a press, as a frame may replace the element before the button is released. Keys still make clicks.
  function onPress(event) {
    const element = event.target.closest("[data-select], [data-set], [data-send], [data-branch], [data-first], [data-last]");
    if (!element || element.disabled || event.button || (event.type === "click" && event.detail)) return;
    const { select, set, send: type, branch, first, last } = element.dataset;
    const box = element.getBoundingClientRect();
    if (select !== undefined) send("select", selection(select));
    if (set) look(JSON.parse(set));
    if (type) send(type);
    if (first) selectPatch(event, element, Number(first));
    if (last) seek(Math.round(((event.clientX - box.left) / box.width) * last));
    if (branch) send("branch", { key: Number(branch) }), showCase(), turnTo("episode");
  }
  $("workbench").addEventListener("pointerdown", onPress);
  $("workbench").addEventListener("click", onPress);

  $("workbench").addEventListener("input", ({ target }) => {
    const value = target.type === "checkbox" ? String(target.checked) : target.value;
    showValue(target);
    if (target.dataset.look) look({ [target.dataset.look]: value });
    if (target.dataset.lab) send("lab", { key: target.dataset.lab, value: value.trim() || "none" });
  });
  $("fork").onsubmit = (event) => {
    event.preventDefault();
    send("fork", { form: Object.fromEntries(new FormData($("fork"))) });
  };

  $("breakpoints").onchange = () => {
    const names = [...$("breakpoints").querySelectorAll(":checked")].map((box) => box.value);
    $("breakpoints").firstElementChild.textContent = names.length ? `Pause on ${names.length}` : "Pause on…";
    send("breakpoints", { names });
  };
  window.addEventListener("pointerdown", ({ target }) => ($("breakpoints").open &&= $("breakpoints").contains(target)));
  onKey((event, { view }) => {
    if (event.key !== "Escape" || view !== "workbench" || !frame?.flags.pane) return false;
    if (frame.pick?.[0]) send("select", selection(""));
    else look({ pane: "" });
    return true;
  });
}
