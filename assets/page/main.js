// Starts the page. Each tab reads its runs when it is first seen.

import { showComparison } from "./compare.js";
import { ask, element, newest, notify } from "./reports.js";
import { showRun } from "./runs.js";
import { $, onView } from "./views.js";
import { connect } from "./workbench.js";

let unseen = {};

function wake(view) {
  const show = unseen[view];
  delete unseen[view]; // first, as showing it changes the view, which comes back here
  show?.();
}

const listRuns = newest(async (reload) => {
  const { runs, problems } = await ask("list", { reload });
  const keys = runs.map(({ run }) => run);
  notify(problems.join(" "));
  $("reports").dataset.runs = runs.length;
  if (!runs.length) return;
  for (const id of ["run", "run-a", "run-b"]) {
    const chosen = $(id).value;
    $(id).replaceChildren(...runs.map(({ run, name }) => element("option", { value: run, textContent: name })));
    $(id).value = keys.includes(chosen) ? chosen : "";
  }
  delete $("run-body").dataset.run;
  const runsTab = () => $("run-body").dataset.run ?? showRun($("run").value ? [$("run").value] : keys);
  function compareTab() {
    // At first, the run that was being looked at against the next one.
    $("run-a").value ||= $("run").value || keys[0];
    $("run-b").value ||= keys[(keys.indexOf($("run-a").value) + 1) % keys.length];
    showComparison();
  }
  unseen = { runs: runsTab, compare: compareTab };
  wake(document.body.dataset.view);
});

/** Called once, with the id of this tab's Gradio session. */
export function start(visit, rerunFolder) {
  connect(visit, rerunFolder);
  $("report-notice").lastElementChild.onclick = () => notify("");
  for (const button of document.querySelectorAll("[data-reload]")) button.onclick = () => listRuns(true);
  onView(wake);
  listRuns(false);
}
