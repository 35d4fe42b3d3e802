// Review mode: one image at a time, a key for each decision, on through the grid's pages.

import { refresh } from "../site.js";

const dialog = document.getElementById("review");
const picture = dialog.querySelector("img");
const part = (name) => document.getElementById(`review-${name}`);
const token = document.querySelector("#bulk [name=csrfmiddlewaretoken]").value;
const tilesIn = (root) => [...root.querySelectorAll("#images [data-image]")].map((tile) => ({ ...tile.dataset }));
let images, place, page, done;
let turn = Promise.resolve();

async function show(status = "") {
  const image = images[place];
  picture.src = image.stimulus;
  part("name").textContent = image.name;
  part("state").textContent = image.reason ? `excluded: ${image.reason}` : "included";
  part("state").className = `badge ${image.reason ? "excluded" : "open"}`;
  part("hint").textContent = image.suggestion ? `${image.suggestion}? model-labelled` : "";
  part("status").textContent = status;
  for (const next of images.slice(place + 1, place + 4)) new Image().src = next.stimulus;
  await picture.decode().catch(() => {});
}

async function post(path, body) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": token };
  const response = await fetch(dialog.dataset.changes + path, { method: "POST", headers, body: JSON.stringify(body) });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `the server answered ${response.status}`);
  return answer.change;
}

/** Decisions may have taken images out of the filter and pulled others forward, so the same page is read first. */
async function findMore() {
  const seen = new Set(images.map(({ image }) => image));
  for (let wanted = page; ; wanted++) {
    const address = new URL(location.href);
    address.searchParams.set("page", wanted);
    const response = await fetch(address);
    if (!response.ok || response.redirected) throw new Error("the next images could not be fetched");
    const fetched = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = tilesIn(fetched).filter(({ image }) => !seen.has(image));
    page = Number(fetched.getElementById("images").dataset.page);
    if (fresh.length || page !== wanted) return images.push(...fresh);
  }
}

async function advance(status = "") {
  if (place === images.length - 1) await findMore();
  if (place === images.length - 1) return show(`${status} That was the last image.`);
  place++;
  await show(status);
}

async function decide(reason) {
  const image = images[place];
  const change = await post("", { action: reason ? "exclude" : "include", reason, images: [Number(image.image)] });
  if (change) done.push({ id: change.id, place, reason: image.reason });
  image.reason = reason;
  await advance(`${image.name}: ${reason ? `excluded (${reason})` : "included"}.`);
}

async function undo() {
  const last = done.at(-1);
  if (!last) return show("Nothing to undo here. Earlier changes are in the log.");
  await post(`/${last.id}/undo`, {});
  done.pop();
  place = last.place;
  images[place].reason = last.reason;
  await show("Undone.");
}

const keys = {
  ArrowRight: () => advance(),
  ArrowLeft: () => ((place = Math.max(0, place - 1)), show()),
  Escape: () => dialog.close(),
  i: () => decide(""),
  u: undo,
  a: () => (images[place].suggestion ? decide(images[place].suggestion) : show("The model suggests nothing here.")),
  o: () => {
    const reason = prompt("Reason to exclude this image")?.trim();
    return reason && decide(reason);
  },
};
for (const { dataset } of dialog.querySelectorAll("[data-reason]")) keys[dataset.key] = () => decide(dataset.reason);

// Keys wait their turn. After a failure those behind it are dropped, since they were meant for later images.
let failures = 0;
function press(key) {
  const before = failures;
  turn = turn.then(() => before === failures && keys[key]()).catch((error) => {
    failures++;
    return show(`That did not go through: ${error.message}`);
  });
}

function start() {
  images = tilesIn(document);
  if (!images.length) return;
  place = Math.max(0, images.findIndex(({ image }) => image === document.querySelector("[name=image]:checked")?.value));
  [page, done] = [Number(document.getElementById("images").dataset.page) || 1, []];
  dialog.showModal();
  show();
}

document.addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (!dialog.open) {
    if (key === "r" && !event.target.matches("input:not([type=checkbox]), select, textarea")) start();
  } else if (Object.hasOwn(keys, key)) {
    event.preventDefault();
    if (!event.repeat) press(key);
  }
});
document.addEventListener("click", ({ target }) => {
  if (target.closest("#start-review")) start();
  const key = target.closest("#review [data-key]")?.dataset.key;
  if (key) press(key);
});
dialog.addEventListener("close", () => {
  document.activeElement?.blur();
  refresh().catch(() => {});
});
