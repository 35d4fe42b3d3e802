// The panel. Each input's name says which step and field it stands for.

import { cropBox, listenToCrop, showCrop } from "./crop.js";
import { stepAt, withFields, withStep } from "./steps.js";

const panel = document.getElementById("controls");

const paletteOf = (step) => String(step.name ?? step.image ?? "");

/** How an input shows the steps, and what it makes of them. */
function binding(input) {
  const [op, part] = input.name.split(".");
  const share = input.value / 100;
  if (op === "crop") {
    return {
      control: "crop",
      shown(steps) {
        const crop = stepAt(steps, "crop");
        input.disabled = part !== "size" && crop.width === 1;
        return 100 * (part === "size" ? crop.width : input.disabled ? 0.5 : crop[part] / (1 - crop.width));
      },
      change(steps) {
        const { left, top, width } = stepAt(steps, "crop");
        const [size, slack] = [part === "size" ? share : width, 1 - width];
        const place = (name, start) => (1 - size) * (part === name ? share : slack ? start / slack : 0.5);
        return withFields(steps, "crop", cropBox(place("left", left), place("top", top), size));
      },
    };
  }
  if (input.name === "palette.choice") {
    return {
      control: "palette",
      shown: (steps) => paletteOf(stepAt(steps, op)) === input.value,
      change(steps) {
        const colours = /^\d+$/.test(input.value) ? { image: Number(input.value) } : { name: input.value };
        return withStep(steps, op, input.value ? { op, amount: stepAt(steps, op).amount || 1, ...colours } : null);
      },
    };
  }
  if (part === "disable") {
    return {
      shown: (steps) => stepAt(steps, op).disable.includes(input.value),
      change(steps) {
        const disable = [...panel.querySelectorAll("[name='channels.disable']:checked")].map((each) => each.value);
        return withFields(steps, op, { disable });
      },
    };
  }
  if (part === "order") {
    return { shown: (steps) => stepAt(steps, op).order, change: (steps) => withFields(steps, op, { order: input.value }) };
  }
  const [slot, field] = op === "channels" ? [op, part] : [input.name, "amount"];
  return {
    shown(steps) {
      if (op === "palette") input.disabled = !paletteOf(stepAt(steps, op));
      return 100 * stepAt(steps, slot)[field];
    },
    change: (steps) => withFields(steps, slot, { [field]: share }),
  };
}

function showSlider(input, value) {
  const number = input.nextElementSibling;
  const text = `${input.min < 0 && value > 0 ? "+" : ""}${value}`;
  // Writing what is already there would still have the whole panel laid out and painted again.
  if (input.valueAsNumber !== value) input.value = value;
  if (number.textContent !== text) number.textContent = text;
  input.parentElement.classList.toggle("moved", input.value !== input.defaultValue);
}

export function showControls(steps) {
  for (const input of panel.querySelectorAll("input, select")) {
    const value = binding(input).shown(steps);
    if (typeof value === "boolean") input.checked = value;
    else if (input.type !== "range") input.value = value;
    else showSlider(input, Math.round(value));
  }
  showCrop(stepAt(steps, "crop"));
}

/** `move(steps, control)` is called all through a gesture, and `release()` at its end. */
export function listenToControls({ steps, move, release }) {
  const read = (input) => {
    const { control = input.name, change } = binding(input);
    move(change(steps()), control);
  };
  // A held arrow key is one gesture, though the browser reports a change at each repeat.
  let keyHeld = false;
  panel.addEventListener("input", (event) => read(event.target));
  panel.addEventListener("change", () => keyHeld || release());
  panel.addEventListener("keydown", (event) => {
    const input = event.target;
    keyHeld = input.type === "range";
    if (keyHeld && ["0", "Delete", "Backspace"].includes(event.key)) neutralise(input);
  });
  for (const type of ["keyup", "focusout"]) {
    panel.addEventListener(type, () => {
      if (keyHeld) release();
      keyHeld = false;
    });
  }
  panel.addEventListener("click", (event) => {
    if (event.target.matches(".value")) neutralise(event.target.closest(".slider").querySelector("input"));
  });
  panel.addEventListener("dblclick", (event) => event.target.type === "range" && neutralise(event.target));

  function neutralise(input) {
    if (input.disabled) return;
    input.value = input.defaultValue;
    read(input);
    release();
  }

  listenToCrop({
    current: () => stepAt(steps(), "crop"),
    move: (box) => move(withFields(steps(), "crop", box), "crop"),
    release,
  });
}
