// One stage of a visit, training or rating: its trials, the rater's place among them, and the controls.

import { byId, reveal } from "./screens.js";
import { say } from "./setup.js";

const LOW_WATER = 5;
const buttons = [...document.querySelectorAll("[data-score]")];

export class Stage {
  trials = [];
  index = 0;
  #finish = null;
  #loading = null;

  /** `page` gives `viewer`, `outbox`, `ask()` for the server's next step, and `vote(trial, vote)`. */
  constructor(step, page) {
    this.name = step.stage;
    this.page = page;
    // Trials that were answered in another browser count as done, and cannot be seen from this one.
    this.elsewhere = step.answered - step.history.length;
    this.#merge(step);
    this.index = this.#firstUnanswered();
  }

  get answered() {
    return this.elsewhere + this.trials.filter((trial) => trial.score).length;
  }

  /** Resolves when every trial that can be had is answered. */
  run(index = this.index) {
    return new Promise((resolve) => {
      this.#finish = resolve;
      this.#go(index);
    });
  }

  vote(score) {
    const measured = this.page.viewer.measure();
    if (!this.#finish || !measured || score > buttons.length) return;
    const trial = this.trials[this.index];
    trial.score = score;
    this.page.vote(trial.id, { score, ...measured });
    buttons[score - 1].classList.add("tapped");
    this.#go(this.#firstUnanswered());
  }

  /** Go back, or forward again over answered trials. */
  step(by) {
    const index = this.index + by;
    if (this.#finish && index >= 0 && index <= this.#firstUnanswered()) this.#go(index);
  }

  votedElsewhere(id, score) {
    const trial = this.trials.find((trial) => trial.id === id);
    if (!trial) return;
    trial.score = score;
    if (this.#finish && trial === this.trials[this.index]) this.#go(this.#firstUnanswered());
  }

  #firstUnanswered() {
    const index = this.trials.findIndex((trial) => !trial.score);
    return index < 0 ? this.trials.length : index;
  }

  #merge(step) {
    const known = new Set(this.trials.map((trial) => trial.id));
    const added = [...step.history, ...step.trials].filter((trial) => !known.has(trial.id));
    for (const trial of added.sort((one, other) => one.id - other.id)) {
      this.trials.push({ ...trial, score: this.page.outbox.scoreOf(trial.id) ?? trial.score });
    }
    this.total = step.total;
  }

  #go(index) {
    this.index = index;
    const { viewer } = this.page;
    if (index >= this.trials.length) {
      viewer.clear();
      this.#finish();
      this.#finish = null;
      return;
    }
    const trial = this.trials[index];
    const place = { number: this.elsewhere + index + 1, count: this.total };
    byId("place").textContent = say(this.name === "training" ? "practice_place" : "place", place);
    byId("check").textContent = trial.check ? say("check", { score: trial.check }) : "";
    Object.assign(byId("progress"), { max: this.total, value: this.answered });
    byId("back").disabled = index === 0;
    byId("forward").disabled = !trial.score;
    for (const button of buttons) button.setAttribute("aria-pressed", +button.dataset.score === trial.score);
    reveal("trial");
    viewer.show(this.trials, index, say("picture", place));
    const dealt = this.elsewhere + this.trials.length;
    if (dealt < this.total && dealt - this.answered <= LOW_WATER) this.#loading ??= this.#loadMore();
  }

  async #loadMore() {
    await this.page.outbox.flush();
    const step = await this.page.ask();
    if (step.stage === this.name) this.#merge(step);
    if (this.#finish) this.page.viewer.prepare(this.trials, this.index);
    this.#loading = null;
  }
}
