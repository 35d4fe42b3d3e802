// Undo and redo. Replaying an assignment's log rebuilds both, so they survive a reload.

export class History {
  past = [];
  future = [];
  steps = [];

  constructor(actions = []) {
    for (const action of actions) this.apply(action);
  }

  apply({ verb, steps }) {
    if (verb === "undo") {
      this.past.pop();
      this.future.push(this.steps);
    } else if (verb !== "open") {
      this.past.push(this.steps);
      this.future = verb === "redo" ? this.future.slice(0, -1) : [];
    }
    this.steps = steps;
  }
}
