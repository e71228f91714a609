// A link that restores the view, and the exports.

import { isPresenting, present } from "./present.js";
import { save } from "./reports.js";
import { $, turnTo } from "./views.js";

let page; // what the workbench lets this do

async function openDialog() {
  const { episode, token } = await (await fetch(`${page.address}/link`)).json();
  const { step, pick, flags } = page.frame();
  const state = new URLSearchParams({ episode, step, layers: page.layers(), pane: flags.pane, camera: flags.camera });
  if (pick?.[0]) state.set("pick", JSON.stringify(pick));
  if (isPresenting()) state.set("present", "");
  const base = location.origin + location.pathname;
  $("link").value = episode ? `${base}${token ? `?token=${token}` : ""}#${state}` : "";
  $("copy-link").disabled = !episode;
  $("link-note").textContent = !episode
    ? "Only this tab has this recording. Export it, or start NavLens on its file."
    : token
      ? "It opens this episode, step, selection and layers. Whoever has it can watch every recording here, and run nothing."
      : "It opens this episode, step, selection and layers, on this machine or through ssh -L.";
  $("export-note").textContent = "";
  $("share-dialog").showModal();
}

async function exportAs(kind) {
  $("exports").disabled = true;
  $("export-note").textContent = "";
  const reply = await fetch(`${page.address}/export/${kind}`, { method: "POST" }).catch(() => null);
  if (reply?.ok) save(await reply.blob(), `navlens-episode.${kind}`);
  else $("export-note").textContent = (await reply?.text()) ?? "NavLens does not answer.";
  $("exports").disabled = false;
}

/** The server checks every value, as anyone can write a link. */
function restore() {
  const state = new URLSearchParams(location.hash.slice(1));
  present(state.has("present"));
  if (!state.has("episode")) return;
  const { layers, ...rest } = Object.fromEntries(state);
  turnTo("episode");
  if (layers !== undefined) page.setLayers(layers.split(","));
  page.send("link", { state: rest });
}

export function listenToSharing(workbench) {
  page = workbench;
  $("share").onclick = openDialog;
  $("copy-link").onclick = () => {
    $("link").select();
    document.execCommand("copy"); // the clipboard API is missing over plain HTTP
    $("link-note").textContent = "Copied.";
  };
  $("exports").onclick = ({ target }) => target.closest("[data-kind]") && exportAs(target.closest("[data-kind]").dataset.kind);
  window.addEventListener("hashchange", restore);
  if (location.hash) restore();
}
