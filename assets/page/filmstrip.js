// Every frame so far, with its kept patches outlined and its pruned ones dark. Only those in view exist.

const [CAPTION_PX, GAP_PX] = [19, 6];
const SPARE = 3; // tiles on either side of those in view

const bytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/** The index of the patch under a click, in a picture of this aspect that is centred in an element. */
export function patchAt(event, element, [rows, columns], aspect) {
  const box = element.getBoundingClientRect();
  const width = Math.min(box.width, box.height * aspect);
  const x = (event.clientX - box.left - box.width / 2) / width + 0.5;
  const y = ((event.clientY - box.top - box.height / 2) * aspect) / width + 0.5;
  return x < 0 || x >= 1 || y < 0 || y >= 1 ? null : Math.floor(y * rows) * columns + Math.floor(x * columns);
}

/** A pooled frame's five tokens: its quarters, and a bar beneath for its context. */
function quarters(strengths, rows, columns) {
  const [width, height] = [columns / 2, rows / 2];
  const boxes = [0, 1, 2, 3].map((at) => ["", (at % 2) * width, (at >> 1) * height, width, height]);
  boxes.push(["context", 0, 0.89 * rows, columns, 0.11 * rows]);
  return boxes.map(([kind, x, y, w, h], at) => `<path class="quarter ${kind}" style="--strength: ${strengths[at]}" d="M${x} ${y}h${w}v${h}h${-w}z"/>`).join("");
}

export class Filmstrip {
  #strip;
  #address;
  #film = {};
  #tiles = new Map(); // by frame
  #pitch = 1; // from one tile to the next, in pixels
  #anchor;

  constructor(strip, address, onSelect) {
    [this.#strip, this.#address] = [strip, address];
    new ResizeObserver(() => this.#film.window && ((this.#anchor = null), this.#layOut())).observe(strip);
    strip.addEventListener("scroll", () => this.#fill(), { passive: true });
    strip.addEventListener("wheel", (event) => (strip.scrollLeft += event.deltaY), { passive: true });
    strip.onclick = (event) => {
      const picture = event.target.closest("svg");
      const [rows, columns] = this.#film.grid;
      const patch = picture && patchAt(event, picture, this.#film.grid, this.#film.aspect);
      if (patch !== null) onSelect(picture.parentElement.dataset.frame * rows * columns + patch);
    };
  }

  show(film, size) {
    if (film.recording !== this.#film.recording) this.#strip.replaceChildren(), this.#tiles.clear();
    const aspect = size ? size[0] / size[1] : 4 / 3;
    this.#film = { ...film, aspect, kept: bytes(film.kept), selected: bytes(film.selected) };
    for (const [frame, tile] of this.#tiles) if (frame < film.frames) this.#draw(tile);
    this.#layOut();
  }

  #layOut() {
    const [strip, { aspect, frames }] = [this.#strip, this.#film];
    this.#pitch = Math.max(strip.clientHeight - CAPTION_PX, 20) * aspect + GAP_PX;
    for (const [name, pixels] of Object.entries({ pitch: this.#pitch, tile: this.#pitch - GAP_PX, length: frames * this.#pitch })) {
      strip.style.setProperty(`--${name}`, `${pixels}px`);
    }
    this.#scroll(this.#film);
    this.#fill();
  }

  /** To the selection, or else to where memory ends and the window begins. The user's own scrolling stays. */
  #scroll({ recording, show, window, frames }) {
    const [strip, pitch, frame] = [this.#strip, this.#pitch, show ?? (window[0] || frames - 1)];
    const anchor = `${recording} ${frame} ${show}`;
    if (anchor === this.#anchor) return;
    this.#anchor = anchor;
    const left = frame * pitch - strip.scrollLeft;
    if (show === null) strip.scrollLeft = (frame + 1) * pitch - GAP_PX - strip.clientWidth;
    else if (left < 0 || left + pitch > strip.clientWidth) strip.scrollLeft += left + (pitch - strip.clientWidth) / 2;
  }

  #fill() {
    const { scrollLeft, clientWidth } = this.#strip;
    const first = Math.max(Math.floor(scrollLeft / this.#pitch) - SPARE, 0);
    const end = Math.min(Math.ceil((scrollLeft + clientWidth) / this.#pitch) + SPARE, this.#film.frames);
    for (const [frame, tile] of this.#tiles) if (frame < first || frame >= end) tile.remove(), this.#tiles.delete(frame);
    for (let frame = first; frame < end; frame++) {
      if (this.#tiles.has(frame)) continue;
      const tile = this.#strip.appendChild(document.createElement("figure"));
      tile.style.setProperty("--frame", (tile.dataset.frame = frame));
      this.#tiles.set(frame, tile);
      this.#draw(tile);
    }
  }

  #draw(tile) {
    const { grid, recording, window, goal, kept, selected, pooled } = this.#film;
    const [rows, columns] = grid;
    const frame = Number(tile.dataset.frame);
    const first = frame * Math.ceil((rows * columns) / 8);
    const isSet = (mask, x, y) => {
      const patch = y * columns + x;
      return x >= 0 && x < columns && y >= 0 && y < rows && mask[first + (patch >> 3)] & (128 >> patch % 8);
    };
    const cells = Array.from({ length: rows * columns }, (_, patch) => [patch % columns, Math.floor(patch / columns)]);
    const edges = (mask) =>
      cells
        .filter(([x, y]) => isSet(mask, x, y))
        .flatMap(([x, y]) => [
          isSet(mask, x, y - 1) ? "" : `M${x} ${y}h1`,
          isSet(mask, x, y + 1) ? "" : `M${x} ${y + 1}h1`,
          isSet(mask, x - 1, y) ? "" : `M${x} ${y}v1`,
          isSet(mask, x + 1, y) ? "" : `M${x + 1} ${y}v1`,
        ])
        .join("");
    const pruned = cells.filter(([x, y]) => !isSet(kept, x, y));
    const [goalX, goalY] = (goal !== null && cells[goal - frame * cells.length]) || [];
    const inWindow = window.includes(frame);
    if (!tile.firstChild) tile.innerHTML = `<img alt="" src="${this.#address}/${recording}/${frame}.jpg"><svg viewBox="0 0 ${columns} ${rows}" preserveAspectRatio="none"></svg><button data-seek="${frame}" title="Go to this step"></button>`;
    tile.classList.toggle("window", inWindow);
    const strengths = pooled?.strengths[frame - pooled.first];
    if (strengths) {
      tile.children[1].innerHTML = `${quarters(strengths, rows, columns)}<path class="selected" d="${edges(selected)}"/>`;
      tile.children[2].innerHTML = `step ${frame}<span>${pooled.percents[frame - pooled.first]}%${inWindow ? " + whole" : ""}</span>`;
      return;
    }
    const note = pooled ? "not read" : inWindow ? "in window" : `${cells.length - pruned.length} kept`;
    tile.children[1].innerHTML = `<path class="pruned" d="${pruned.map(([x, y]) => `M${x} ${y}h1v1h-1z`).join("")}"/>
      <path class="kept" d="${edges(kept)}"/><path class="selected" d="${edges(selected)}"/>
      ${goalX === undefined ? "" : `<circle cx="${goalX + 0.5}" cy="${goalY + 0.5}" r="1"/>`}`;
    tile.children[2].innerHTML = `step ${frame}<span>${note}</span>`;
  }
}
