// The edited picture. One request is in flight at a time, and the next asks only for the newest steps.

import { attempt, backOff } from "./server.js";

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

async function catchUp() {
  setLagging(true);
  for (let painted = null, failures = 0; painted !== wanted; ) {
    const asked = wanted;
    const jpeg = await attempt(`assignments/${asked.assignment}/preview`, { steps: asked.steps, quick: asked.quick });
    if (!jpeg) {
      await backOff(failures++, 400);
      continue;
    }
    const bitmap = await createImageBitmap(jpeg);
    if (asked.assignment === wanted.assignment) context.transferFromImageBitmap(bitmap);
    [painted, failures] = [asked, 0];
    setLagging(false);
    setLagging(painted !== wanted);
  }
  canvas.ariaBusy = "false";
  canvas.dispatchEvent(new Event("painted"));
}
