// What comes before a visit: the device rules, consent, the questions and the colour-vision plates.

import { byId, choice, message } from "./screens.js";
import { persist } from "../network.js";
import { say, setup } from "./setup.js";

/** An outcome that needs no visit, with the study's code or link for it. */
export function turnAway(outcome, title, text, buttons = []) {
  const { code, exit_url } = setup.exits[outcome];
  return message(title, say(text), { buttons, codes: [code], exitUrl: exit_url });
}

export async function checkDevice() {
  const { width, height, mouse } = setup.device;
  const suits = () => innerWidth >= width && innerHeight >= height && (!mouse || matchMedia("(any-pointer: fine)").matches);
  while (!suits()) await turnAway("wrong_device", "wrong_device_title", "wrong_device_text", ["try_again"]);
}

async function readPlates() {
  const digits = [];
  for (const url of setup.plates) {
    await persist(() => Object.assign(byId("plate"), { src: url }).decode());
    digits.push(+(await choice("plates")) || null);
    byId("plates").onclick = null;
  }
  return digits;
}

/** Resolves with the body that starts a visit. */
export async function admit() {
  while ((await choice("consent")) !== "agree") await turnAway("no_consent", "declined_title", "declined_text", ["go_back"]);
  const arrival = { consent: true, ...setup.person, observer: setup.observer };
  if (byId("questions")) {
    await choice("questions");
    const answered = [...byId("questions").querySelectorAll("select")].filter((question) => question.value);
    arrival.answers = Object.fromEntries(answered.map((question) => [question.name, question.value]));
    for (const question of answered) question.value = "";
  }
  if (setup.plates.length) arrival.plates = await readPlates();
  return arrival;
}
