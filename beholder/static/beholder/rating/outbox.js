// Votes on their way to the server. Each is remembered until it is acknowledged, so a reload sends it again.

import { call } from "./server.js";

const PREFIX = "vote:";

export class Outbox {
  #memory;
  #sending = Promise.resolve();

  constructor(memory) {
    this.#memory = memory;
  }

  /** Call `listener(trial, score)` when another tab votes. */
  watch(listener) {
    this.#memory.watch((key, entry) => key.startsWith(PREFIX) && entry && listener(entry.trial, entry.vote.score));
  }

  add(token, trial, vote) {
    // The clock orders votes between tabs; the stored number keeps them rising if the clock is set back.
    const seq = Math.max(Date.now(), (this.#memory.get("seq") ?? 0) + 1);
    this.#memory.set("seq", seq);
    this.#memory.set(PREFIX + trial, { token, trial, vote: { ...vote, seq } });
    this.flush();
  }

  scoreOf(trial) {
    return this.#memory.get(PREFIX + trial)?.vote.score;
  }

  /** Resolves once every vote so far is stored. */
  flush() {
    this.#sending = this.#sending.then(() => this.#sendAll());
    return this.#sending;
  }

  async #sendAll() {
    for (let key; (key = this.#memory.keys().sort().find((name) => name.startsWith(PREFIX))); ) {
      const entry = this.#memory.get(key);
      if (!entry) continue;
      try {
        await call("PUT", `visit/trials/${entry.trial}`, entry.vote, entry.token);
      } catch (refusal) {
        // A refused vote leaves its trial unanswered on the server, which then withholds the code and asks again.
        console.warn(`The vote on trial ${entry.trial} was refused: ${refusal.message}`);
      }
      if (this.#memory.get(key)?.vote.seq === entry.vote.seq) this.#memory.remove(key);
    }
  }
}
