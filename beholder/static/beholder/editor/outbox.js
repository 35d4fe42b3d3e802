// Actions on their way to the log. Each is in the browser's storage, under a key of its own, until the server has it.

import { Refusal } from "../network.js";
import { insist, linkKey } from "./server.js";

const PREFIX = `beholder-edit:${linkKey}:`;
const waiting = new Map();
let sending = Promise.resolve();
let lastOrder = 0;

/** A browser may deny storage. The actions are then safe only as long as the page is open. */
function withStorage(use) {
  try {
    use(localStorage);
    return true;
  } catch {
    return false;
  }
}

export function stamp() {
  const key = [...crypto.getRandomValues(new Uint32Array(3))].map((word) => word.toString(36)).join("-");
  return { key, at_ms: Date.now() };
}

export function post(assignment, action) {
  const letter = { assignment, action, order: (lastOrder = Math.max(lastOrder + 1, Date.now())) };
  waiting.set(action.key, letter);
  letter.stored = withStorage((storage) => storage.setItem(PREFIX + action.key, JSON.stringify(letter)));
  return flush();
}

/** Resolves once the server has everything, including what an earlier page left behind. */
export function flush() {
  return (sending = sending.catch(() => {}).then(sendAll));
}

async function sendAll() {
  withStorage((storage) => {
    for (const name of Object.keys(storage).filter((name) => name.startsWith(PREFIX))) {
      const letter = JSON.parse(storage.getItem(name));
      waiting.set(letter.action.key, { ...letter, stored: true });
    }
  });
  while (waiting.size) {
    const letters = [...waiting.values()].sort((a, b) => a.order - b.order);
    const { assignment } = letters[0];
    const actions = letters.filter((each) => each.assignment === assignment).slice(0, 100).map((each) => each.action);
    const forget = () => {
      for (const { key } of actions) {
        waiting.delete(key);
        withStorage((storage) => storage.removeItem(PREFIX + key));
      }
    };
    try {
      await insist(`assignments/${assignment}/actions`, { actions });
    } catch (error) {
      // What the server has refused for good must not block all that follows.
      if (error instanceof Refusal && error.status !== 401) forget();
      throw error;
    }
    forget();
  }
}

addEventListener("beforeunload", (event) => {
  if ([...waiting.values()].some((letter) => !letter.stored)) event.preventDefault();
});
