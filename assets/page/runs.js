// The Runs tab: one run's charts, which filter its table, whose rows open episodes.

import { annotate, openCase, saved } from "./case.js";
import { ask, drawPickers, element, fill, loadPlotly, newest, notify, part, post, save, say, thousands } from "./reports.js";
import { Table } from "./table.js";
import { $, showCase } from "./views.js";

const root = $("run-body");
let openById;

function columnsOf({ rows, metrics }) {
  const has = (key) => rows.some((row) => row[key]);
  const longest = (key, limit) => Math.min(rows.reduce((most, row) => Math.max(most, row[key].length), 7), limit);
  return [
    { key: "id", label: "Episode", width: `${4 + 7.2 * longest("id", 22)}px` },
    { key: "outcome", label: "Outcome", width: `${24 + 6.2 * longest("outcome", 30)}px`, failed: "failed" },
    has("scene") && { key: "scene", label: "Scene", width: "90px" },
    ...metrics.map((metric) => ({ ...metric, width: `${8 + 6.4 * Math.max(metric.label.length, 4)}px` })),
    has("instruction") && { key: "instruction", label: "Instruction", width: "minmax(0, 4fr)" },
    { key: "remarks", label: "Tags and note", width: "minmax(96px, 1fr)" },
  ].filter(Boolean);
}

async function download(route, suffix, body) {
  await saved();
  save(await (await post(route, body)).blob(), `${$("run").selectedOptions[0].text.replace(/[^\p{L}\p{N}-]+/gu, "-")}.${suffix}`);
}

async function bringToLife(run, overview) {
  const { rows, charts } = overview;
  const open = (row, from = "runs") => openCase({ run, rows, table, row, from });
  openById = (id, from) => open(rows.find((row) => row.id === id), from);
  const table = new Table(part(root, "table"), columnsOf(overview), rows, open);
  const filters = new Map(); // one for each chart, and a row must pass all
  const search = part(root, "search");
  for (const row of rows) {
    row.words = [row.id, row.outcome, row.scene, row.instruction].join(" ").toLowerCase();
    annotate(row, row);
  }

  function refilter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const sets = [...filters.values()].map((pick) => new Set(pick.rows.map((place) => rows[place])));
    const says = (row, word) => row.words.includes(word) || row.remarks.toLowerCase().includes(word);
    table.filter((row) => sets.every((set) => set.has(row)) && words.every((word) => says(row, word)));
    const failed = table.listed.filter((row) => row.failed).length;
    part(root, "count").textContent = `${thousands(table.listed.length)} of ${thousands(rows.length)}, ${thousands(failed)} failed`;
    part(root, "export").disabled = !table.listed.length;
    part(root, "filters").replaceChildren(
      ...[...filters].map(([name, pick]) => element("button", { textContent: pick.label, title: "Remove this filter", onclick: () => toggle(name, pick) })),
    );
  }

  function toggle(name, pick, on = filters.get(name)?.label !== pick.label) {
    if (on) filters.set(name, pick);
    else filters.delete(name);
    const bar = charts[name].picks[0].findIndex((each) => each.label === pick.label);
    Plotly.restyle(root.querySelector(`[data-chart="${name}"]`), { selectedpoints: [on ? [bar] : null] });
    refilter();
  }

  search.oninput = refilter;
  const refuse = (error) => notify(error.message);
  part(root, "export").onclick = () => download("csv", "csv", { run, ids: table.listed.map((row) => row.id) }).catch(refuse);
  part(root, "report").onclick = () => download("report", "html", { run }).catch(refuse);
  refilter();
  await drawPickers(root, charts, (name, pick) => toggle(name, pick));
  for (const button of root.querySelectorAll("[data-pick]")) {
    const pick = charts.groups.picks[0][button.dataset.pick];
    button.onclick = () => {
      if (!("typical" in button.dataset)) return toggle("groups", pick);
      toggle("groups", pick, true);
      open(table.listed[0] ?? rows[pick.rows[0]]);
    };
  }
}

/** Shows the first of these runs that can be read, so that a broken one hides no other. */
export const showRun = newest(async (candidates) => {
  delete root.dataset.run;
  showCase(null); // it belongs to the table that goes
  say(root, "Reading the run…");
  await saved();
  for (const run of candidates) {
    $("run").value = run;
    try {
      const [overview] = await Promise.all([ask("overview", { run }), loadPlotly()]);
      fill(root, overview.html);
      if (overview.notice) notify(overview.notice);
      if (overview.rows.length) await bringToLife(run, overview);
      root.dataset.run = run;
      return;
    } catch (error) {
      say(root, error.message);
      if (candidates.length > 1) notify(error.message);
    }
  }
});

/** Opens an episode for another tab, which Esc then returns to. */
export async function openEpisode(run, id, from) {
  if (root.dataset.run !== run) await showRun([run]);
  if (root.dataset.run === run) await openById(id, from);
}

$("run").onchange = () => (notify(""), showRun([$("run").value]));
