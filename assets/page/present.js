// Presentation mode: a large camera and 3D view, a tour of the layers, and the gallery.

import { $, onKey, showCase, turnTo } from "./views.js";

const CALM = ["reconstruction", "estimated-path", "actions", "goal", "people", "plan"];
const TOUR = [
  ["What it sees", "One ordinary camera, and your words. It has no map, and is not told where it is. The floor plan on the right is only for you.", ["plan"]],
  ["What it builds", "From those pictures alone, it works out how far away things are and how it has moved. This is the home as it believes it to be.", ["reconstruction", "estimated-path"]],
  ["What it remembers", "It cannot keep every picture. Each violet dot is a small piece of one that it has kept, about one for each spot. The rest is forgotten.", ["reconstruction", "estimated-path", "kept"]],
  ["What it attends to", "Yellow marks the words, and the parts of its view and its memory, that it draws on most at this moment.", ["reconstruction", "attention", "patch-attention"]],
  ["What it decides", "The pink ring is what it is heading for, and the white marks are its next moves. Now type your own instruction, or play an episode below.", CALM],
];
let page; // what the workbench lets this do
let before = null; // the layers to go back to
let stop = -1; // of the tour

export const isPresenting = () => before !== null;

function tour(next) {
  stop = next < TOUR.length ? next : -1;
  $("tour").hidden = stop < 0;
  page.setLayers(TOUR[stop]?.[2] ?? CALM);
  if (stop < 0) return;
  $("tour-title").textContent = `${stop + 1} of ${TOUR.length} · ${TOUR[stop][0]}`;
  $("tour-text").textContent = TOUR[stop][1];
  $("tour-back").disabled = stop === 0;
  $("tour-next").textContent = stop === TOUR.length - 1 ? "Done" : "Next";
}

export function present(isOn) {
  if (isOn === isPresenting()) return;
  if (isOn && document.body.dataset.view !== "workbench") showCase(), turnTo("live");
  const layers = before;
  before = isOn ? page.layers() : null;
  document.body.toggleAttribute("data-presenting", isOn);
  $("present").textContent = isOn ? "Exit" : "Present";
  page.send("look", { values: { presenting: isOn, pane: "", camera: "follow" } });
  tour(-1);
  if (!isOn) page.setLayers(layers);
  for (const picture of $("gallery").querySelectorAll("img:not([src])")) picture.src = picture.dataset.src;
}

export function listenToPresenter(workbench) {
  page = workbench;
  $("present").onclick = () => present(!isPresenting());
  $("try-it").onclick = () => turnTo("live");
  $("tour-start").onclick = () => (tour(0), $("tour-next").focus());
  $("tour-back").onclick = () => tour(stop - 1);
  $("tour-next").onclick = () => tour(stop + 1);
  $("gallery").onclick = ({ target }) => {
    const number = target.closest("[data-demo]")?.dataset.demo;
    if (number) turnTo("live"), page.send("demo", { number: Number(number) });
  };
  onKey(({ key }, { view }) => {
    if (view !== "workbench" || !(key === "f" || (key === "Escape" && isPresenting()))) return false;
    if (key === "Escape" && stop >= 0) tour(-1);
    else present(!isPresenting());
    return true;
  });
}
