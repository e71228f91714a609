// The Compare tab: what changed between two runs, and any one episode in both.

import { ask, drawPickers, fill, loadPlotly, newest, part, say, thousands } from "./reports.js";
import { openEpisode } from "./runs.js";
import { Table } from "./table.js";
import { Trace } from "./trace.js";
import { $, onKey, onView } from "./views.js";

const COLUMNS = [
  { key: "id", label: "Episode", width: "66px" },
  { key: "a", label: "A", width: "minmax(0, 2fr)", failed: "failedA" },
  { key: "b", label: "B", width: "minmax(0, 2fr)", failed: "failedB" },
];
const root = $("compare-body");
let keys = {};
let traces = [];

async function bringToLife(runs, { rows, lists, charts }) {
  const sides = (traces = ["a", "b"].map((side) => new Trace(part(root, side))));
  const heading = part(root, "heading");
  let current = null;

  const load = newest(async (id) => {
    const pair = await ask("pair", { ...runs, id });
    if (!heading.isConnected) return; // other runs were chosen meanwhile
    heading.innerHTML = pair.html;
    await Promise.all(sides.map((trace, side) => trace.show(pair.sides[side], { run: side ? runs.b : runs.a, id })));
    heading.dataset.episode = id;
  });

  function open(row) {
    if (!row) return;
    table.select((current = row));
    load(row.id);
  }

  function list({ label, rows: places }) {
    const members = new Set(places.map((place) => rows[place]));
    table.filter((row) => members.has(row));
    part(root, "count").textContent = `${label}: ${thousands(members.size)}`;
    for (const button of buttons) button.ariaPressed = button.dataset.list === label;
    open(table.listed[0]);
  }

  for (const side of ["a", "b"]) {
    part(root, side).onclick = ({ target }) => {
      if (target.matches("[data-open]")) openEpisode(runs[side], heading.dataset.episode, "compare");
    };
  }
  const table = new Table(part(root, "table"), COLUMNS, rows, open);
  const buttons = root.querySelectorAll("[data-list]");
  for (const button of buttons) button.onclick = () => list(lists[button.dataset.list]);
  const move = (by) => open(table.listed[table.listed.indexOf(current) + by]);
  const step = (by) => sides.forEach((trace) => trace.seek(trace.step + by));
  keys = { n: () => move(1), p: () => move(-1), arrowleft: () => step(-1), arrowright: () => step(1) };
  list(Object.values(lists).find((each) => each.rows.length));
  await drawPickers(root, charts, (_, pick) => list(pick));
}

export const showComparison = newest(async () => {
  const runs = { a: $("run-a").value, b: $("run-b").value };
  for (const trace of traces) trace.pause();
  keys = {};
  if (runs.a === runs.b) {
    return say(root, $("run-a").length > 1 ? "Choose two different runs." : "Only one run is open. Name a second when you start NavLens: navlens RUN_A RUN_B");
  }
  say(root, "Reading the runs…");
  try {
    const [comparison] = await Promise.all([ask("comparison", runs), loadPlotly()]);
    fill(root, comparison.html);
    if (comparison.rows.length) await bringToLife(runs, comparison);
  } catch (error) {
    say(root, error.message);
  }
});

$("run-a").onchange = $("run-b").onchange = ({ target }) => (target.blur(), showComparison());
$("swap").onclick = () => {
  [$("run-a").value, $("run-b").value] = [$("run-b").value, $("run-a").value];
  showComparison();
};
onView((view) => view !== "compare" && traces.forEach((trace) => trace.pause()));
onKey(({ key }, { view }) => {
  const act = view === "compare" && keys[key.toLowerCase()];
  if (act) act();
  return Boolean(act);
});
