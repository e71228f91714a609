// A run's episode on the Episode tab: the bar above it, its tags and note, and the keys to its neighbours.

import { ask, element, newest, notify, thousands } from "./reports.js";
import { Trace } from "./trace.js";
import { $, onKey, onView, showCase, turnTo } from "./views.js";
import * as workbench from "./workbench.js";

const trace = new Trace($("trace"));
let shown = null; // the run, its table and rows, and the row on screen
let wanted = null; // the same for the newest request, so that quick keys add up
let saving = Promise.resolve();

/** The listed failures, or whatever is listed if there are none. */
function queue() {
  const { listed } = wanted.table;
  return listed.some((row) => row.failed) ? listed.filter((row) => row.failed) : listed;
}

function neighbour(direction) {
  const [{ listed }, members] = [wanted.table, new Set(queue())];
  const place = listed.indexOf(wanted.row);
  return direction > 0
    ? listed.slice(place + 1).find((row) => members.has(row))
    : listed.slice(0, Math.max(place, 0)).findLast((row) => members.has(row));
}

function move(direction) {
  const row = neighbour(direction);
  if (row) openCase({ ...wanted, row });
}

const load = newest(async (next) => {
  const { run, row, table, rows } = next;
  const answer = await ask("open", { run, id: row.id, visit: await workbench.connected });
  shown = next;
  table.select(row);
  $("case-heading").innerHTML = answer.html;
  [$("case-tags").value, $("case-note").value] = [row.tags, row.note];
  const tags = new Set(rows.flatMap((each) => (each.tags ? each.tags.split(", ") : [])));
  $("known-tags").replaceChildren(...[...tags].map((value) => element("option", { value })));
  const members = queue();
  const place = members.indexOf(row) + 1;
  $("case-place").textContent = place ? `${row.failed ? "Failure" : "Episode"} ${thousands(place)} of ${thousands(members.length)} listed` : "";
  [$("case-previous").disabled, $("case-next").disabled] = [!neighbour(-1), !neighbour(1)];
  await showCase(answer.trace ? "trace" : "recording"); // the charts need their room
  if (answer.trace) await trace.show(answer.trace, { run, id: row.id });
  $("case").dataset.episode = row.id;
});

export function openCase(next) {
  return load((wanted = next));
}

export function annotate(row, { tags, note }) {
  Object.assign(row, { tags, note, remarks: [tags, note].filter(Boolean).join(" · ") });
}

/** Every keystroke is saved, in order, so that nothing typed is lost to a key or a closed tab. */
function save() {
  const { run, row, table } = shown;
  const [tags, text] = [$("case-tags").value, $("case-note").value];
  const mine = (row.edits = (row.edits ?? 0) + 1);
  annotate(row, { tags, note: text });
  saving = saving
    .then(() => mine === row.edits && ask("note", { run, id: row.id, tags, text }))
    .then((saved) => mine === row.edits && (annotate(row, saved), table.paint()))
    .catch((error) => notify(`This note is not saved. ${error.message}`));
}

export const saved = () => saving;

for (const field of [$("case-tags"), $("case-note")]) {
  field.oninput = save;
  field.addEventListener("keydown", ({ key, isComposing }) => !isComposing && ["Enter", "Escape"].includes(key) && field.blur());
}
$("case-next").onclick = () => move(1);
$("case-previous").onclick = () => move(-1);
$("case-back").onclick = () => turnTo(shown.from);
$("case-close").onclick = () => (showCase(null), workbench.tellGradio("opened"));
$("case-heading").onclick = ({ target }) => {
  const step = target.closest("[data-seek]")?.dataset.seek;
  if (step) (document.body.dataset.view === "trace" ? trace : workbench).seek(Number(step));
};
$("trace").addEventListener("click", ({ target }) => {
  const id = target.closest("[data-episode]")?.dataset.episode;
  if (id) openCase({ ...shown, row: shown.rows.find((row) => row.id === id) });
});
onView((view) => view !== "trace" && trace.pause());
onKey(({ key }, { tab, view, case: kind }) => {
  if (tab !== "episode" || !kind) return false;
  const act = {
    n: () => move(1),
    p: () => move(-1),
    t: () => $("case-tags").focus(),
    c: () => $("case-note").focus(),
    escape: () => turnTo(shown.from),
    ...(view === "trace" && { arrowleft: () => trace.seek(trace.step - 1), arrowright: () => trace.seek(trace.step + 1) }),
  }[key.toLowerCase()];
  act?.();
  return Boolean(act);
});
