// The edited picture. One request is in flight at a time, and the next asks only for the newest steps.

import { backOff, persist } from "../network.js";
import { attempt } from "./server.js";

const canvas = document.getElementById("edited");
const context = canvas.getContext("bitmaprenderer");
let wanted = null;
let running = null;
let lagTimer;

/** Resolves once the newest steps are on the canvas. A `quick` picture is compressed harder, to keep up with a drag. */
export function preview(assignment, steps, quick) {
  wanted = { assignment, steps, quick };
  canvas.ariaBusy = "true";
  return (running ??= catchUp().finally(() => {
    running = null;
    setLagging(false);
  }));
}

/** Say so when the picture has been behind the controls for long enough to notice. */
function setLagging(lagging) {
  const sign = document.getElementById("lagging");
  clearTimeout(lagTimer);
  if (lagging) lagTimer = setTimeout(() => (sign.hidden = false), 600);
  else if (!sign.hidden) sign.hidden = true;
}

/** The picture of the newest steps. A busy renderer is no cause for alarm, so that wait is short and silent. */
async function fetchWanted() {
  for (let failures = 0; ; failures++) {
    const asked = wanted;
    try {
      return [asked, await attempt(`assignments/${asked.assignment}/preview`, { steps: asked.steps, quick: asked.quick })];
    } catch (error) {
      if (error.status !== 429) throw error;
      await backOff(error, failures, { firstMs: 25, mostMs: 400 });
    }
  }
}

async function catchUp() {
  setLagging(true);
  for (let painted = null; painted !== wanted; ) {
    const [asked, jpeg] = await persist(fetchWanted, { firstMs: 50, mostMs: 2000 });
    const bitmap = await createImageBitmap(jpeg);
    if (asked.assignment === wanted.assignment) context.transferFromImageBitmap(bitmap);
    painted = asked;
    setLagging(false);
    setLagging(painted !== wanted);
  }
  canvas.ariaBusy = "false";
  canvas.dispatchEvent(new Event("painted"));
}
