// What the Runs and Compare tabs share: asking the server, Plotly, and saying what went wrong.

import { $ } from "./views.js";

let plotly;

export const address = (route, query = {}) => new URL(`runs/${route}?${new URLSearchParams(query)}`, location.href);
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const part = (root, name) => root.querySelector(`[data-part=${name}]`);
export const thousands = (count) => count.toLocaleString("en");

export function notify(text) {
  $("report-notice").firstElementChild.textContent = text;
  $("report-notice").hidden = !text;
}

export async function post(route, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address(route), request).catch(() => {
    throw new Error("NavLens does not answer. Start it again if it has stopped, then reload this page.");
  });
  if (response.ok) return response;
  throw new Error(response.status === 400 ? await response.text() : "NavLens failed at this. Its terminal says why.");
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export const ask = async (route, body) => (await post(route, body)).json();

/** Wraps `work` so that calls never overlap, and only the newest of those that wait is made. */
export function newest(work) {
  let waiting = null;
  let running = null;
  async function drain() {
    while (waiting) {
      const values = waiting;
      waiting = null;
      await work(...values).catch((error) => notify(error.message));
    }
    running = null;
  }
  return (...values) => ((waiting = values), (running ??= drain()));
}

export function loadPlotly() {
  plotly ??= new Promise((onload, onerror) => {
    document.head.append(element("script", { src: address("plotly.js"), onload, onerror }));
  });
  return plotly;
}

/** Replaces what `root` holds. A chart has listeners on the window, which would keep it alive. */
export function fill(root, html) {
  for (const chart of root.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  root.innerHTML = html;
}

export function say(root, text) {
  fill(root, "");
  root.append(element("p", { className: "card empty", textContent: text }));
}

// Only a chart on screen has a size, so each is fitted whenever its box changes.
const fitter = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) fitter.unobserve(target);
    else if (contentRect.width && Math.abs(contentRect.width - target._fullLayout?.width) + Math.abs(contentRect.height - target._fullLayout?.height) > 2) {
      Plotly.relayout(target, { width: contentRect.width, height: contentRect.height, ...structuredClone(target.extent) });
    }
  }
});

export async function draw(root, name, figure, onClick) {
  const box = root.querySelector(`[data-chart="${name}"]`);
  if (figure.layout.height) box.style.height = `${figure.layout.height}px`;
  // To keep a map's scales equal Plotly only ever widens its ranges, so each fit starts from the first ones.
  if (name === "map") box.extent = { "xaxis.range": [...figure.layout.xaxis.range], "yaxis.range": [...figure.layout.yaxis.range] };
  await Plotly.newPlot(box, { ...figure, config: { displayModeBar: false, showTips: false, scrollZoom: name === "map", doubleClick: "reset" } });
  box.on("plotly_click", ({ points, event }) => onClick(points, event));
  fitter.observe(box);
  return box;
}

/** Charts whose bars each stand for some of a table's rows. */
export async function drawPickers(root, charts, onPick) {
  for (const [name, { figure, picks }] of Object.entries(charts)) {
    const box = await draw(root, name, figure, (points, event) => {
      // Where bars lie on both sides of zero, the side that was clicked decides.
      const x = points[0].xaxis.p2d(event.clientX - event.target.getBoundingClientRect().left);
      const point = points.find((each) => Math.sign(each.x) === Math.sign(x)) ?? points[0];
      onPick(name, picks[point.curveNumber][point.pointIndex]);
    });
    if (picks.length > 1) continue;
    // The worst slices have the shortest bars, or none, so a label stands for its bar.
    box.classList.add("labelled");
    box.addEventListener("click", ({ target }) => {
      const tick = target.closest(".ytick");
      if (tick) onPick(name, picks[0][tick.__data__.x]);
    });
  }
}
