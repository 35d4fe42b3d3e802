// The editor: one assignment after another.

import { persist, Refusal, sleep } from "../network.js";
import { listenToControls, showControls } from "./controls.js";
import { History } from "./history.js";
import { flush, post, stamp } from "./outbox.js";
import { preview } from "./preview.js";
import { insist } from "./server.js";
import { same } from "./steps.js";

const $ = (id) => document.getElementById(id);

let task = null;
let history = new History();
/** A gesture that is under way, and so not yet in the history. */
let gesture = null;
let changes = 0;
let ending = false;

const steps = () => gesture?.steps ?? history.steps;

function say(text) {
  if ($("message").textContent === text) return;
  $("message").textContent = text;
  $("message").hidden = !text;
}

function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  if (error.status === 401) location.reload();
  else say(error.message);
}

function showButtons() {
  $("undo").disabled = ending || !(history.past.length || gesture);
  $("redo").disabled = ending || !history.future.length;
  $("reset").disabled = $("save").disabled = ending || !steps().length;
  $("skip").disabled = $("controls").inert = $("crop-area").inert = ending;
}

function show() {
  preview(task.id, steps(), Boolean(gesture)).catch(complain);
  showControls(steps());
  showButtons();
}

function record(verb, after, control = "") {
  const action = { ...stamp(), verb, control, steps: after };
  changes++;
  history.apply(action);
  post(task.id, action).catch(complain);
}

function move(after, control) {
  if (gesture && gesture.control !== control) release();
  changes++;
  gesture = { steps: after, control };
  say("");
  show();
}

function release() {
  if (!gesture) return;
  if (!same(gesture.steps, history.steps)) record("set", gesture.steps, gesture.control);
  gesture = null;
  show();
}

function travel(verb) {
  release();
  if ($(verb).disabled) return;
  record(verb, { undo: history.past.at(-1), redo: history.future.at(-1), reset: [] }[verb]);
  say("");
  show();
}

async function load() {
  const before = changes;
  await flush().catch(complain);
  const desk = await insist("current");
  // The observer has moved on since this was asked for.
  if (changes !== before) return;
  const isNew = desk.assignment?.id !== task?.id;
  task = desk.assignment;
  $("desk").hidden = !task;
  $("finished").hidden = Boolean(task);
  if (!task) return;
  history = new History(task.actions);
  if (isNew) {
    gesture = null;
    document.body.dataset.goal = task.goal;
    $("goal").textContent = `Make it as ${task.goal === "uglify" ? "ugly" : "beautiful"} as you can`;
    $("place").textContent = `Picture ${desk.finished + 1} of ${desk.total}`;
    Object.assign($("progress"), { max: desk.total, value: desk.finished });
    for (const image of [$("original"), $("compared")]) persist(() => task && Object.assign(image, { src: task.image_url }).decode());
    Object.assign($("edited"), { width: task.width, height: task.height });
    $("edited").getContext("bitmaprenderer").transferFromImageBitmap(null);
    $("desk").style.setProperty("--shape", task.width / task.height);
    $("desk").style.setProperty("--width", `${task.width}px`);
    if (!desk.finished && !task.actions.length) $("help").showModal();
    record("open", history.steps);
  }
  show();
}

async function end(verb) {
  release();
  if ($(verb).disabled) return;
  if (verb === "skip" && steps().length && !confirm("Skip this picture without saving your changes?")) return;
  ending = true;
  changes++;
  say("");
  showButtons();
  const deed = { ...stamp(), steps: steps() };
  // The second click of a double click must not land on the next picture.
  const settled = sleep(500);
  try {
    await flush().catch(complain);
    await insist(`assignments/${task.id}/${verb}`, deed).catch((error) => {
      if (error.status !== 409) throw error;
      say(error.message);
    });
    await load();
  } catch (error) {
    complain(error);
  }
  await settled;
  ending = false;
  showButtons();
}

const compare = (on) => $("stage").classList.toggle("comparing", on);

listenToControls({ steps, move, release });
for (const verb of ["undo", "redo", "reset"]) $(verb).addEventListener("click", () => travel(verb));
for (const verb of ["save", "skip"]) $(verb).addEventListener("click", () => end(verb));
$("show-help").addEventListener("click", () => $("help").showModal());
$("stage").addEventListener("pointerdown", () => compare(true));
$("stage").addEventListener("contextmenu", (event) => event.preventDefault());
for (const type of ["pointerup", "pointercancel", "keyup", "blur"]) addEventListener(type, () => compare(false));

addEventListener("keydown", (event) => {
  if (!task || $("help").open || event.altKey) return;
  const keys = { z: () => travel(event.shiftKey ? "redo" : "undo"), y: () => travel("redo"), s: () => end("save") };
  const plain = { o: () => compare(true), "?": () => $("help").showModal() };
  const command = (event.ctrlKey || event.metaKey ? keys : plain)[event.key.toLowerCase()];
  if (!command) return;
  event.preventDefault();
  command();
});
addEventListener("pagehide", release);
// Another tab may have gone on with the work, or the curator may have dealt more.
addEventListener("focus", () => ending || gesture || load().catch(complain));

load().catch(complain);
