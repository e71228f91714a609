// Every frame so far, with its kept patches outlined and its pruned ones dark. Only those in view are drawn.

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
  #inView = new Set();
  #watcher;
  #anchor;

  constructor(strip, address, onSelect) {
    [this.#strip, this.#address] = [strip, address];
    const onSeen = (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting && target.isConnected) this.#inView.add(target), this.#draw(target);
        else this.#inView.delete(target);
      }
    };
    this.#watcher = new IntersectionObserver(onSeen, { root: strip, rootMargin: "0px 300px" });
    new ResizeObserver(() => this.#film.window && ((this.#anchor = null), this.#scroll(this.#film))).observe(strip);
    strip.addEventListener("wheel", (event) => (strip.scrollLeft += event.deltaY), { passive: true });
    strip.onclick = (event) => {
      const picture = event.target.closest("svg");
      const [rows, columns] = this.#film.grid;
      const patch = picture && patchAt(event, picture, this.#film.grid, this.#film.aspect);
      if (patch !== null) onSelect(picture.parentElement.dataset.frame * rows * columns + patch);
    };
  }

  show(film, size) {
    const strip = this.#strip;
    const stays = film.recording === this.#film.recording ? film.frames : 0;
    for (const tile of [...strip.children].slice(stays)) this.#watcher.unobserve(tile), this.#inView.delete(tile), tile.remove();
    const aspect = size ? size[0] / size[1] : 4 / 3;
    this.#film = { ...film, aspect, kept: bytes(film.kept), selected: bytes(film.selected) };
    strip.style.setProperty("--aspect", aspect);
    while (strip.children.length < film.frames) {
      const tile = document.createElement("figure");
      tile.dataset.frame = strip.children.length;
      strip.append(tile);
      this.#watcher.observe(tile);
    }
    for (const tile of this.#inView) this.#draw(tile);
    this.#scroll(film);
  }

  /** To the selection, or else to where memory ends and the window begins. The user's own scrolling stays. */
  #scroll({ recording, show, window, frames }) {
    const frame = show ?? (window[0] || frames - 1);
    const anchor = `${recording} ${frame} ${show}`;
    const [strip, tile] = [this.#strip, this.#strip.children[frame]];
    if (anchor === this.#anchor || !tile) return;
    this.#anchor = anchor;
    const left = tile.offsetLeft - strip.scrollLeft;
    if (show === null) strip.scrollLeft = tile.offsetLeft + tile.offsetWidth - strip.clientWidth;
    else if (left < 0 || left + tile.offsetWidth > strip.clientWidth) strip.scrollLeft += left + (tile.offsetWidth - strip.clientWidth) / 2;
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
      tile.children[2].innerHTML = `step ${frame}<span>${pooled.percents[frame - pooled.first]}%</span>`;
      return;
    }
    const note = pooled ? (inWindow ? "whole" : "not read") : inWindow ? "in window" : `${cells.length - pruned.length} kept`;
    tile.children[1].innerHTML = `<path class="pruned" d="${pruned.map(([x, y]) => `M${x} ${y}h1v1h-1z`).join("")}"/>
      <path class="kept" d="${edges(kept)}"/><path class="selected" d="${edges(selected)}"/>
      ${goalX === undefined ? "" : `<circle cx="${goalX + 0.5}" cy="${goalY + 0.5}" r="1"/>`}`;
    tile.children[2].innerHTML = `step ${frame}<span>${note}</span>`;
  }
}
