const TOUCH_MS = 400;

export const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));

/**
 * Decides when the viewer in a frame may paint.
 *
 * Left alone, each viewer paints about three times for one update. Without a GPU that is most of the
 * machine's time, and the picture falls seconds behind. So while updates are coming, a viewer paints only
 * when told to. It runs freely again once they cease, and whenever the pointer is at work in it.
 */
export class Pacer {
  #waiting = new Map();
  #lastId = 0;
  #heldUntil = 0;
  #touchedUntil = 0;

  constructor(inner) {
    inner.requestAnimationFrame = (callback) => (this.#waiting.set(++this.#lastId, callback), this.#lastId);
    inner.cancelAnimationFrame = (id) => this.#waiting.delete(id);
    for (const type of ["pointermove", "pointerdown", "wheel"]) {
      inner.addEventListener(type, () => (this.#touchedUntil = performance.now() + TOUCH_MS), true);
    }
    this.now = () => inner.performance.now();
    const tick = () => {
      requestAnimationFrame(tick);
      if (performance.now() > this.#heldUntil || this.touched) this.paint();
    };
    tick();
  }

  get touched() {
    return performance.now() < this.#touchedUntil;
  }

  hold(ms) {
    this.#heldUntil = performance.now() + ms;
  }

  paint() {
    const callbacks = [...this.#waiting.values()];
    this.#waiting.clear();
    for (const callback of callbacks) callback(this.now());
  }
}

/** Resolves when the GPU has done all that a canvas has asked of it so far. */
export async function finished(canvas) {
  const gl = canvas.getContext("webgl2");
  const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
  gl.flush();
  while (gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) await sleep(8);
  gl.deleteSync(fence);
}
