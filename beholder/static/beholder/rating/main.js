// A rater's way through a visit: consent, instructions, training, rating and the completion code.

import { Memory } from "./memory.js";
import { Outbox } from "./outbox.js";
import { Refusal, call, sleep } from "./server.js";
import { Stage } from "./stage.js";
import { Viewer } from "./viewer.js";

const WAIT_MS = 5000;
const { study, display, previewToken } = document.body.dataset;
const byId = (id) => document.getElementById(id);
const memory = new Memory(previewToken ? null : study);
const outbox = new Outbox(memory);
const viewer = new Viewer(byId("frame"), { enlarge: display === "fill" });
let token = previewToken || memory.get("token");
let stage = null;

function reveal(id) {
  if (!byId(id).hidden) return;
  for (const screen of document.querySelectorAll("main > section")) screen.hidden = screen.id !== id;
  byId(id).querySelector("h1").focus();
}

/** Show a screen, and resolve with the value of the button that the rater presses there. */
function choice(id) {
  reveal(id);
  return new Promise((resolve) => {
    byId(id).onclick = ({ target }) => target.matches("button[value]") && resolve(target.value);
  });
}

const ask = (finish = false) => call("POST", "visit/next", { finish, ahead: true, history: true }, token);
const page = { viewer, outbox, reveal, ask, vote: (trial, vote) => outbox.add(token, trial, vote) };

async function startVisit() {
  ({ token } = await call("POST", `studies/${study}/visits`, { consent: true }, token));
  memory.set("token", token);
}

async function consent() {
  while ((await choice("consent")) !== "agree") await choice("declined");
  await startVisit();
}

async function runStage(step) {
  stage = new Stage(step, page);
  const first = viewer.prepare(stage.trials, stage.index);
  // Which introductions were read is remembered, so that a reload comes back to the trial itself.
  const introduced = memory.get("introduced") ?? [];
  if (!stage.answered && !introduced.includes(stage.name)) {
    byId("practice-count").textContent = stage.total;
    byId("with-practice").hidden = stage.name !== "training";
    for (const count of document.querySelectorAll(".rating-count")) count.textContent = stage.total;
    byId("without-practice").hidden = stage.name === "training";
    await choice(introduced.length ? "practice-over" : "instructions");
    await first;
  }
  memory.set("introduced", [...new Set([...introduced, stage.name])]);
  await stage.run();
  if (stage.name === "training" || stage.trials.length < stage.total) return false;
  while ((await choice("review")) === "back") await stage.run(stage.trials.length - 1);
  reveal("saving");
  return true;
}

function showCodes(codes) {
  for (const list of document.querySelectorAll(".codes")) {
    list.replaceChildren(...codes.map((code) => Object.assign(document.createElement("p"), { className: "code", textContent: code })));
    list.parentElement.hidden = !codes.length;
  }
}

async function done(step) {
  const codes = [...new Set([...(memory.get("codes") ?? []), step.code])];
  memory.set("codes", codes);
  showCodes(codes);
  Object.assign(byId("exit"), { hidden: !step.exit_url, href: step.exit_url ?? "" });
  byId("more").hidden = !step.can_rate_more;
  if ((await choice("done")) === "more") await startVisit();
  else forget();
}

/** Treat whoever is here as a new rater. Votes that are still on their way keep their own token. */
function forget() {
  token = null;
  for (const key of ["token", "introduced", "codes"]) memory.remove(key);
}

async function visit() {
  for (let finish = false; ; ) {
    if (!token) await consent();
    showCodes(memory.get("codes") ?? []);
    await outbox.flush();
    const step = await ask(finish);
    finish = false;
    if (step.stage === "done") await done(step);
    else if (step.stage === "full") await choice("full").then(forget);
    else if (step.stage === "wait") await (reveal("wait"), sleep(WAIT_MS));
    else finish = await runStage(step);
  }
}

document.addEventListener("click", ({ target, detail }) => {
  // The second half of a double click would rate a picture that was never looked at.
  if (target.dataset.score && detail < 2) stage.vote(+target.dataset.score);
  if (target.id === "back" || target.id === "forward") stage.step(target.id === "back" ? -1 : 1);
});
document.addEventListener("animationend", ({ target }) => target.classList.remove("tapped"));
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || byId("trial").hidden) return;
  // The key's position counts too: a French keyboard has its digits behind Shift.
  const digit = /^\d$/.test(event.key) ? event.key : event.code.match(/^Digit(\d)$/)?.[1];
  if (digit) stage.vote(+digit || 10);
  else if (["ArrowLeft", "Backspace"].includes(event.key)) stage.step(-1);
  else if (event.key === "ArrowRight") stage.step(1);
});
outbox.watch((trial, score) => stage?.votedElsewhere(trial, score));
// Another tab has started a visit, or handed the device to someone else.
memory.watch((key, value) => key === "token" && value !== token && location.reload());

for (;;) {
  try {
    await visit();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401 && !previewToken) {
      forget();
      continue;
    }
    byId("refusal").textContent = error.message;
    await choice("refused");
  }
}
