// Rerun's viewer control API, as far as the page needs it. The numbers are fields of its viewer_control.proto.

const PAUSED = 1;

const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);

/** A protobuf message from an object of whole numbers, strings and further such objects, by field number. */
function encode(message) {
  return Object.entries(message).flatMap(([field, value]) => {
    if (typeof value === "number") return [...varint(8 * field), ...varint(value)];
    const bytes = typeof value === "string" ? new TextEncoder().encode(value) : encode(value);
    return [...varint(8 * field + 2), ...varint(bytes.length), ...bytes];
  });
}

/** The values of one field of a message: numbers, or the bytes of strings and of further messages. */
function values(bytes = [], field) {
  let at = 0;
  const number = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * number());
  const found = [];
  while (at < bytes.length) {
    const key = number();
    const size = { 1: 8, 5: 4 }[key % 8] ?? number();
    const value = key % 8 ? bytes.subarray(at, (at += size)) : size;
    if (key >> 3 === field) found.push(value);
  }
  return found;
}

const dig = (bytes, ...fields) => fields.reduce((inner, field) => values(inner, field)[0], bytes);
const text = (bytes) => new TextDecoder().decode(bytes);

/** One recording of a viewer. Requests take effect at its next paint, and fail until the recording is there. */
export class RerunRecording {
  #handle;
  #store;

  constructor(handle, id) {
    [this.#handle, this.#store] = [handle, `Recording:navlens:${id}`];
  }

  /** The step on screen and the last that has arrived, or nothing unless this is the recording on screen. */
  get steps() {
    const state = this.#handle.viewer_state();
    const timelines = text(dig(state, 2)) === this.#store ? values(this.#own(state), 2) : [];
    const timeline = timelines.find((each) => text(dig(each, 1, 1)) === "step");
    if (!timeline || !dig(timeline, 4)) return {};
    return { shown: dig(timeline, 4, 1) ?? 0, last: dig(timeline, 3, 2) ?? 0 }; // protobuf leaves zeros out
  }

  seek(step) {
    const state = this.#handle.viewer_state();
    const own = this.#own(state);
    if (own && text(dig(state, 2)) !== this.#store) this.#request({ 20: { 1: text(dig(own, 4)) } });
    if (own) this.#request({ 6: { 1: this.#store, 2: { 1: "step" }, 3: { 1: step }, 5: PAUSED } });
  }

  close() {
    this.#request({ 1: { 3: { 1: this.#store } } });
  }

  #own(state) {
    return values(state, 3).find((recording) => text(dig(recording, 1)) === this.#store);
  }

  #request(message) {
    this.#handle.viewer_control(encode(message)).catch((error) => error.code === "NOT_FOUND" || console.error(error));
  }
}
