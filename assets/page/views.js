// Which view is on screen, and the keys that all of them share.

export const $ = (id) => document.getElementById(id);

const watchers = [];
const keyHandlers = [];
const state = document.body.dataset;
let onUpdate;

/** `data-view` on the body is workbench, trace, runs or compare. The style sheets show that one. */
function update() {
  state.tab = document.querySelector("#tabs [role=tab][aria-selected=true]")?.dataset.tabId ?? state.tab;
  if (state.tab === "live") delete state.case;
  const episode = state.case === "trace" ? "trace" : "workbench";
  state.view = { live: "workbench", episode }[state.tab] ?? state.tab;
  for (const watch of watchers) watch(state.view);
  onUpdate?.();
}

export function onView(watch) {
  watchers.push(watch);
  watch(state.view);
}

export function turnTo(tab) {
  document.querySelector(`#tabs [role=tab][data-tab-id=${tab}]`).click();
}

/** What the Episode tab shows of a run's episode: "recording", "trace", or nothing. Resolves once it does. */
export async function showCase(kind) {
  if (kind) state.case = kind;
  else delete state.case;
  if (!kind || state.tab === "episode") return update();
  turnTo("episode");
  while (state.tab !== "episode") await new Promise((resume) => (onUpdate = resume));
}

/** `handle` is given each key that is not being typed into a field, and returns true if it used it. */
export function onKey(handle) {
  keyHandlers.push(handle);
}

export function dispatchKey(event) {
  const typing = event.target.closest?.("input:not([type=checkbox], [type=range]), textarea, select");
  if (typing || document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!keyHandlers.some((handle) => handle(event, state))) return;
  event.preventDefault();
  event.stopPropagation();
}

window.addEventListener("keydown", dispatchKey, true);
new MutationObserver(update).observe($("tabs"), { subtree: true, attributeFilter: ["aria-selected"] });
update();
