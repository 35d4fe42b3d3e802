// A rater's way through a visit: admission, instructions, training, rating and the way out.

import { Refusal, sleep } from "../network.js";
import { admit, checkDevice, turnAway } from "./admission.js";
import { Memory } from "./memory.js";
import { Outbox } from "./outbox.js";
import { byId, choice, message, showWithdrawalLink } from "./screens.js";
import { call } from "./server.js";
import { say, setup } from "./setup.js";
import { Stage } from "./stage.js";
import { Viewer } from "./viewer.js";

const WAIT_MS = 5000;
const { study, person, previewToken } = setup;
// People who share a computer are told apart by their outside IDs.
const memory = new Memory(previewToken ? null : [study, person.outside_id, person.submission_id].join("/"));
const outbox = new Outbox(memory);
const viewer = new Viewer(byId("frame"), { enlarge: setup.display === "fill" });
const someoneElse = !previewToken && !person.outside_id && "someone_else";
let token = memory.get("token");
let stage = null;

const ask = (finish = false) => call("POST", "visit/next", { finish, ahead: true, history: true }, token);
const page = { viewer, outbox, ask, vote: (trial, vote) => outbox.add(token, trial, vote) };
const earlierCodes = () => memory.get("codes") ?? [];

async function startVisit(arrival) {
  // If the answer is lost, the retry shows that it comes from the same browser.
  arrival.nonce = memory.get("nonce") ?? crypto.getRandomValues(new Uint32Array(4)).join("");
  memory.set("nonce", arrival.nonce);
  const visit = previewToken ? { token: previewToken } : await call("POST", `studies/${study}/visits`, arrival, token);
  memory.set("withdrawal", visit.withdrawal_url);
  memory.set("token", (token = visit.token));
}

/** Treat whoever is here as a new rater. Votes that are still on their way keep their own token. */
function forget() {
  token = null;
  for (const key of ["token", "introduced", "codes", "withdrawal"]) memory.remove(key);
}

/** Resolves with whether the rater wants to finish. */
async function runStage(step) {
  stage = new Stage(step, page);
  const first = viewer.prepare(stage.trials, stage.index);
  // Which introductions were read is remembered, so that a reload comes back to the trial itself.
  const introduced = memory.get("introduced") ?? [];
  const count = { count: stage.total };
  const counted = setup.paired ? "pair_count" : "picture_count";
  if (!stage.answered && !introduced.length) {
    byId("what-comes").textContent = say(stage.name === "training" ? "practice_first" : counted, count);
    await choice("introduction");
  } else if (!stage.answered && !introduced.includes(stage.name)) {
    await message("practice_over_title", say("practice_over_text", count), { buttons: ["continue"] });
  }
  await first;
  memory.set("introduced", [...new Set([...introduced, stage.name])]);
  await stage.run();
  if (stage.name === "training" || stage.answered < stage.total) return false;
  const buttons = ["finish", stage.trials.length > 0 && "change"];
  while ((await message("review_title", say("review_text"), { buttons })) === "change") {
    await stage.run(stage.trials.length - 1);
  }
  message("saving_title", say("saving_text"));
  return true;
}

async function end(step) {
  // Someone who asked for more and found none has still earned the way out of their earlier visit.
  if (step.outcome === "completed") memory.set("earned", step.exit_url);
  if (step.stage === "done") memory.set("codes", [...earlierCodes(), step.code]);
  const again = step.stage === "full" && earlierCodes().length > 0;
  const [title, text] = step.stage === "full" ? ["full_title", "full_text"] : ["done_title", "done_text"];
  const pressed = await message(title, say(step.outcome === "failed_checks" ? "failed_text" : text), {
    codes: again ? earlierCodes() : [...earlierCodes(), step.code],
    exitUrl: again ? memory.get("earned") : step.exit_url,
    buttons: [step.can_rate_more && "rate_more", someoneElse],
  });
  if (pressed === "rate_more") await startVisit({ consent: true });
  else forget();
}

async function visit() {
  if (!earlierCodes().length) await checkDevice();
  for (let finish = false; ; ) {
    showWithdrawalLink(memory.get("withdrawal"));
    if (!token) {
      await startVisit(await admit());
      continue;
    }
    await outbox.flush();
    const step = await ask(finish);
    finish = false;
    if (step.stage === "done" || step.stage === "full") await end(step);
    else if (step.stage !== "wait") finish = await runStage(step);
    else {
      const exitUrl = earlierCodes().length ? memory.get("earned") : null;
      message("wait_title", say("wait_text"), { codes: earlierCodes(), exitUrl });
      await sleep(WAIT_MS);
    }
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
  const backwards = { Backspace: true, ArrowLeft: document.dir !== "rtl", ArrowRight: document.dir === "rtl" }[event.key];
  if (digit) stage.vote(+digit || 10);
  else if (backwards !== undefined) stage.step(backwards ? -1 : 1);
});
outbox.watch((trial, score) => stage?.votedElsewhere(trial, score));
// Another tab has started a visit, or handed the device to someone else.
memory.watch((key, value) => key === "token" && value !== token && location.reload());

if (setup.lacksId) await message("sorry", say("no_id"));
for (;;) {
  try {
    await visit();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401) forget();
    else if (error.reason === "closed" && !token) await turnAway("full", "full_title", "full_text");
    else if (error.reason === "barred") await turnAway("no_consent", "sorry", "barred");
    else await message("sorry", setup.words[error.reason] ?? error.message, { buttons: ["go_back"] });
  }
}
