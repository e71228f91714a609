// An episode outside the workbench: its map, pictures and distances, under one cursor.

import { address, draw, fill, newest } from "./reports.js";

const STEP_MS = 200;

/** A chart's cursor is its last trace. The chart is gone if another episode has opened meanwhile. */
const moveCursor = (chart, place) => chart?.data && Plotly.restyle(chart, place, chart.data.length - 1);

export class Trace {
  step = 0;
  #root;
  #episode = null;
  #where;
  #charts = {};
  #timer = null;

  constructor(root) {
    this.#root = root;
    root.classList.add("trace");
    root.addEventListener("input", ({ target }) => this.seek(target.valueAsNumber));
    root.addEventListener("click", ({ target }) => {
      const { seek, move, play } = target.closest("[data-seek], [data-move], [data-play]")?.dataset ?? {};
      if (seek) this.seek(Number(seek));
      if (move) this.seek(this.step + Number(move));
      if (play !== undefined) this.#timer ? this.pause() : this.#play();
    });
  }

  /** `where` is the run and the id, by which its pictures are fetched. */
  async show(episode, where) {
    this.pause();
    [this.#episode, this.#where, this.#charts] = [episode, where, {}];
    fill(this.#root, episode.html);
    const media = this.#find("video, img");
    const works = (does) => () => ([media.hidden, media.nextElementSibling.hidden] = [!does, does]);
    if (media) Object.assign(media, { onerror: works(false), onload: works(true) });
    if (media?.tagName === "VIDEO") {
      Object.assign(media, { src: address("video", where), onloadedmetadata: () => this.#paint() });
    }
    for (const [name, figure] of Object.entries(episode.charts)) {
      this.#charts[name] = await draw(this.#root, name, figure, ([{ customdata }]) => this.seek(customdata ?? this.step));
    }
    await this.seek(episode.step);
  }

  seek(step) {
    this.pause();
    return this.#go(step);
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#root.dataset.playing = false;
  }

  #find = (selector) => this.#root.querySelector(selector);

  #play() {
    if (this.step === this.#episode.last) this.#go(0);
    this.#root.dataset.playing = true;
    this.#timer = setInterval(() => (this.step < this.#episode.last ? this.#go(this.step + 1) : this.pause()), STEP_MS);
  }

  #go(step) {
    const { last } = this.#episode;
    this.step = Math.max(0, Math.min(step, last));
    if (this.#find(".transport")) {
      this.#find(".rail input").value = this.step;
      this.#find(".position").textContent = `${this.#episode.unit} ${this.step} of ${last}`;
    }
    return this.#paint();
  }

  #paint = newest(async () => {
    const { step } = this;
    const { path, last, frames } = this.#episode;
    const { map, progress } = this.#charts;
    const [video, picture] = [this.#find("video"), this.#find("img")];
    // Tools differ in whether they film before or after an action, so a film is spread evenly over the steps.
    const share = (step + 0.5) / (last + 1);
    if (video?.duration && last) video.currentTime = share * video.duration;
    if (picture) picture.src = address("frame", { ...this.#where, index: Math.floor(share * frames) });
    if (path.length) await moveCursor(map, { x: [[path[step][0]]], y: [[path[step][1]]] });
    await moveCursor(progress, { x: [[step]] });
    await picture?.decode().catch(() => {}); // its own handler says so
  });
}
