// The steps in force: one for each slot, in the order in which the slots were first used.

const NEUTRAL = {
  channels: { order: "rgb", equalise: 0, red: 0, green: 0, blue: 0, disable: [] },
  crop: { left: 0, top: 0, width: 1, height: 1 },
};

const slotOf = (step) => (step.op === "invert" ? `invert.${step.axis}` : step.op);
export const same = (a, b) => JSON.stringify(a, sorted) === JSON.stringify(b, sorted);

// PostgreSQL gives an object's keys back in an order of its own.
function sorted(_, value) {
  return value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
}

function neutral(slot) {
  const [op, axis] = slot.split(".");
  return { op, ...(axis && { axis }), ...(NEUTRAL[op] ?? { amount: 0 }) };
}

export const stepAt = (steps, slot) => steps.find((step) => slotOf(step) === slot) ?? neutral(slot);

/** The steps with one slot's step replaced. A step that is back at neutral goes. */
export function withStep(steps, slot, step) {
  const place = steps.findIndex((each) => slotOf(each) === slot);
  const kept = !step || same(step, neutral(slot)) ? [] : [step];
  return place < 0 ? [...steps, ...kept] : [...steps.slice(0, place), ...kept, ...steps.slice(place + 1)];
}

export const withFields = (steps, slot, fields) => withStep(steps, slot, { ...stepAt(steps, slot), ...fields });
