// Sends dropped or chosen files to a pool in batches. Each batch is a job, so what has arrived stays if the tab closes.

import { send, timeLeft } from "./sending.js";
import { refresh } from "./site.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 64e6;
const CLUTTER = /^(\.|__MACOSX$|Thumbs\.db$|desktop\.ini$)/i;

const form = document.getElementById("upload");
const bar = form.querySelector("progress");
const status = form.querySelector("[role=status]");
const refused = form.querySelector(".errorlist");
let uploads = Promise.resolve();
let unsent = 0;

async function* filesIn(entry) {
  if (CLUTTER.test(entry.name)) return;
  if (entry.isFile) return yield await new Promise((resolve, reject) => entry.file(resolve, reject));
  const reader = entry.createReader();
  for (let entries; (entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of entries) yield* filesIn(child);
  }
}

function refuse(name, cause) {
  refused.append(Object.assign(document.createElement("li"), { textContent: `${name}: ${cause}` }));
}

function withinLimit(file) {
  const limit = Number(/\.zip$/i.test(file.name) ? form.dataset.zipLimit : form.dataset.fileLimit);
  if (file.size > limit) refuse(file.name, `over the limit of ${(limit / 1e6).toLocaleString("en")} MB`);
  return file.size <= limit;
}

const bytesOf = (files) => files.reduce((sum, file) => sum + file.size, 0);

function* batches(files) {
  let batch = [];
  for (const file of files) {
    batch.push(file);
    if (batch.length === BATCH_FILES || bytesOf(batch) > BATCH_BYTES) yield batch.splice(0);
  }
  if (batch.length) yield batch;
}

async function upload(files) {
  files = files.filter(withinLimit);
  let [sentFiles, sentBytes] = [0, 0];
  const startedAt = performance.now();
  Object.assign(bar, { hidden: false, max: bytesOf(files) || 1, value: 0 });
  for (const batch of batches(files)) {
    status.textContent = `Uploading: ${sentFiles} of ${files.length} files sent${timeLeft(startedAt, sentBytes / bar.max)}.`;
    const body = new FormData(form);
    for (const file of batch) body.append("files", file, file.name);
    try {
      // An import passes over the photos that it already has.
      await send(form.action, body, (bytes) => (bar.value = sentBytes + bytes), { repeatable: true });
      sentFiles += batch.length;
    } catch (error) {
      for (const file of batch) refuse(file.name, `not uploaded (${error.message}); add it again`);
    }
    sentBytes += bytesOf(batch);
    await refresh().catch(() => {});
  }
  bar.hidden = true;
  status.textContent = `${sentFiles} ${sentFiles === 1 ? "file" : "files"} uploaded.`;
}

function queue(files) {
  if (!form.reportValidity()) return;
  unsent++;
  uploads = uploads.then(() => upload(files)).finally(() => unsent--);
}

for (const button of form.querySelectorAll("[data-choose]")) {
  const input = document.getElementById(button.dataset.choose);
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const path = (file) => (file.webkitRelativePath || file.name).split("/");
    queue([...input.files].filter((file) => !path(file).slice(1).some((part) => CLUTTER.test(part))));
    input.value = "";
  });
}
form.addEventListener("submit", (event) => event.preventDefault());

// The whole page takes a drop, since a near miss would make the browser open the photo.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("over");
});
document.addEventListener("dragleave", () => form.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  form.classList.remove("over");
  const dropped = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const files = [];
  for (const item of dropped.filter(Boolean)) {
    try {
      if (item instanceof File) files.push(item);
      else for await (const file of filesIn(item)) files.push(file);
    } catch (error) {
      refuse(item.name, `it cannot be read (${error.message})`);
    }
  }
  if (files.length) queue(files);
});
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
