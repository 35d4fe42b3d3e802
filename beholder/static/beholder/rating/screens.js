// Showing one screen at a time.

import { say } from "./setup.js";

export const byId = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function reveal(id) {
  if (!byId(id).hidden && id !== "message") return;
  for (const screen of document.querySelectorAll("main > section")) screen.hidden = screen.id !== id;
  byId(id).querySelector("h1").focus();
}

/** Show a screen, and resolve with the value of the button that the rater presses there. */
export function choice(id) {
  reveal(id);
  return new Promise((resolve) => {
    // The second half of a double click would answer a screen that was never read.
    byId(id).onclick = ({ target, detail }) => {
      if (detail < 2 && target.matches("button[value]")) resolve(target.value);
    };
  });
}

/** A message with buttons, which are named by their phrases. Resolves with the name of the one that is pressed. */
export function message(title, text, { buttons = [], codes = [], exitUrl = null } = {}) {
  const screen = byId("message");
  screen.querySelector("h1").textContent = say(title);
  byId("message-text").textContent = text;
  codes = [...new Set(codes.filter(Boolean))];
  byId("codes").hidden = !codes.length;
  byId("codes").lastChild.replaceChildren(...codes.map((code) => make("p", { className: "code", textContent: code })));
  const exit = Object.assign(byId("exit"), { hidden: !exitUrl, href: exitUrl ?? "" });
  const button = (name) => {
    const className = name === "someone_else" ? "link" : ["finish", "continue"].includes(name) ? "primary" : "";
    return make("button", { value: name, textContent: say(name), className });
  };
  exit.parentElement.replaceChildren(exit, ...buttons.filter(Boolean).map(button));
  return choice("message");
}

export function showWithdrawalLink(path) {
  for (const link of document.querySelectorAll(".withdrawal")) {
    link.href = path ?? "";
    link.parentElement.hidden = !path;
  }
}
