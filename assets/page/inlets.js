// What the browser sends in: its webcam's pictures, and the files that are dropped on the page.

import { $, turnTo } from "./views.js";

const WEBCAM_PER_S = 5;
const WEBCAM_WIDTH = 640;
let wanted = null; // changes whenever the server begins a new webcam stream

/** One picture is under way at a time, so a slow link sends fewer and none waits. */
export async function runWebcam(stream, address, notify) {
  if (stream === wanted) return;
  wanted = stream;
  if (!stream) return;
  const video = Object.assign(document.createElement("video"), { muted: true });
  try {
    if (!navigator.mediaDevices) throw new Error("browsers allow it only on localhost or over HTTPS");
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: WEBCAM_WIDTH } });
    await video.play();
    const canvas = new OffscreenCanvas(WEBCAM_WIDTH, Math.round((WEBCAM_WIDTH * video.videoHeight) / video.videoWidth));
    while (wanted === stream) {
      const due = new Promise((resume) => setTimeout(resume, 1000 / WEBCAM_PER_S));
      canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
      const body = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
      await Promise.all([due, fetch(`${address}/webcam`, { method: "POST", body }).catch(() => null)]);
    }
  } catch (error) {
    notify(`The webcam could not be opened: ${error.message}. Allow it for this page, then press Reset.`);
  } finally {
    for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  }
}

async function* filesIn(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) return yield [entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))];
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const child of batch) yield* filesIn(child);
  }
}

export function listenForDrops(address, onDropped, notify) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  window.addEventListener("dragover", (event) => {
    if (hasFiles(event)) event.preventDefault(), document.body.classList.add("dropping");
  });
  window.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  window.addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    const items = [...event.dataTransfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const files = [];
    for (const [entry, file] of items) {
      if (entry) for await (const each of filesIn(entry)) files.push(each);
      else if (file) files.push([file.name, file]);
    }
    turnTo("episode");
    const limit = Number($("workbench").dataset.maxUploadMb);
    if (files.reduce((sum, [, file]) => sum + file.size, 0) > limit * 2 ** 20) {
      return notify(`A drop may take ${limit} MB. Use the navlens import command for more.`);
    }
    for (const [number, [name, body]] of files.entries()) {
      $("status").textContent = `Uploading file ${number + 1} of ${files.length}`;
      const reply = await fetch(`${address}/drop?${new URLSearchParams({ name, number })}`, { method: "POST", body }).catch(() => null);
      if (!reply?.ok) return notify((await reply?.text()) ?? `${name} did not arrive. Drop it all again.`);
    }
    onDropped();
  });
}
