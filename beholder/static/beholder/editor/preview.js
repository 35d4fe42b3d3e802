// The edited picture. One request is in flight at a time, and the next asks only for the newest steps.

import { attempt, backOff } from "./server.js";

const canvas = document.getElementById("edited");
const context = canvas.getContext("bitmaprenderer");
let wanted = null;
let running = null;

/** Resolves once the newest steps are on the canvas. */
export function preview(assignment, steps) {
  wanted = { assignment, steps };
  canvas.ariaBusy = "true";
  return (running ??= catchUp().finally(() => (running = null)));
}

async function catchUp() {
  for (let painted = null, failures = 0; painted !== wanted; ) {
    const asked = wanted;
    const jpeg = await attempt(`assignments/${asked.assignment}/preview`, { steps: asked.steps });
    if (!jpeg) {
      await backOff(failures++, 400);
      continue;
    }
    const bitmap = await createImageBitmap(jpeg);
    if (asked.assignment === wanted.assignment) context.transferFromImageBitmap(bitmap);
    [painted, failures] = [asked, 0];
  }
  canvas.ariaBusy = "false";
  canvas.dispatchEvent(new Event("painted"));
}
