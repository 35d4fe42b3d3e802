// Stepping through how an edit was made.

import { sleep } from "../network.js";

const picture = document.getElementById("frame");
const position = document.getElementById("position");
const play = document.getElementById("play");
const moments = [...document.querySelectorAll("[data-frame]")];
let wanted = moments.length - 1;
let loading = null;
let playing = null;

function go(place) {
  position.value = wanted = place;
  moments.forEach((moment, index) => (moment.ariaCurrent = index === place ? "step" : null));
  const list = moments[place].closest("ol");
  list.scrollTop = moments[place].offsetTop - list.clientHeight / 2;
  return (loading ??= catchUp().finally(() => (loading = null)));
}

async function catchUp() {
  for (let shown = null; shown !== wanted; ) {
    const asked = wanted;
    const response = await fetch(moments[asked].dataset.frame).catch(() => null);
    if (!response || response.status === 429) {
      await sleep(300);
      continue;
    }
    document.getElementById("failed").hidden = response.ok;
    if (!response.ok) return;
    const before = picture.src;
    picture.src = URL.createObjectURL(await response.blob());
    URL.revokeObjectURL(before);
    picture.dataset.shown = shown = asked;
  }
}

function stop() {
  playing = null;
  play.textContent = "Play";
}

play.addEventListener("click", async () => {
  if (playing) return stop();
  const run = (playing = {});
  play.textContent = "Pause";
  for (let place = (wanted + 1) % moments.length; playing === run && place < moments.length; place++) {
    await Promise.all([go(place), sleep(700)]);
  }
  if (playing === run) stop();
});
position.addEventListener("input", () => (stop(), go(Number(position.value))));
moments.forEach((moment, place) => moment.addEventListener("click", () => (stop(), go(place))));
