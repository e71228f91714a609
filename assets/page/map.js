// The map. A drag places the live agent or, while the drawer is open or in a replay, selects a region.

import { $ } from "./views.js";

const DRAG_M = 0.4;

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

export function showMap({ bounds, plan }) {
  const [x, y, width, height] = bounds;
  // Less most of the margin that a plan comes with.
  set($("map"), { viewBox: [x + 0.6, y + 0.6, width - 1.2, height - 1.2].join(" ") });
  set($("plan"), { x, y, width, height, href: plan });
}

export function listenToMap(send) {
  const onMap = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform($("map").getScreenCTM().inverse());
  const places = () => $("workbench").dataset.tab === "live" && !$("workbench").dataset.pane;
  function outline(a, b) {
    if (places()) set($("aim"), { x1: a.x, y1: a.y, x2: b.x, y2: b.y });
    else set($("marking"), { points: a === b ? "" : [a.x, a.y, b.x, a.y, b.x, b.y, a.x, b.y, a.x, a.y].join(" ") });
  }
  let start = null;
  $("map").onpointerdown = (event) => {
    if (event.button) return;
    start = onMap(event);
    $("map").setPointerCapture(event.pointerId);
  };
  $("map").onpointermove = (event) => start && outline(start, onMap(event));
  $("map").onpointerup = (event) => {
    if (!start) return;
    const end = onMap(event);
    const [dx, dz] = [end.x - start.x, end.y - start.y];
    const isDrag = Math.hypot(dx, dz) > DRAG_M;
    if (places()) send("place", { x: start.x, z: start.y, heading: isDrag ? Math.atan2(-dx, -dz) : null });
    else if (isDrag) send("select", { kind: "region", value: [start.x, start.y, end.x, end.y] });
    outline(start, start);
    start = null;
  };
}
