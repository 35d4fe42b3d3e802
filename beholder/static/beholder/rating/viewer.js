// Shows one picture or one pair at a time, with the next few already decoded.

import { persist } from "../network.js";
import { say } from "./setup.js";

const AHEAD = 4;
const GAP = 12;
const nextFrame = () => new Promise(requestAnimationFrame);

export class Viewer {
  #frame;
  #enlarge;
  #decoded = new Map();
  #wanted = null;
  #shownAt = null;

  constructor(frame, { enlarge }) {
    this.#frame = frame;
    this.#enlarge = enlarge;
    new ResizeObserver(() => this.#fit()).observe(frame);
    // Time spent in another tab is no response time.
    document.addEventListener("visibilitychange", () => this.#shownAt && (this.#shownAt = performance.now()));
  }

  /** Hold the pictures around `index` decoded, and let the others go. Resolves when that one is ready. */
  prepare(trials, index) {
    const near = trials.slice(Math.max(0, index - 1), index + AHEAD + 1);
    this.#decoded = new Map(near.map((trial) => [trial.id, this.#decoded.get(trial.id) ?? this.#loadAll(trial)]));
    return this.#decoded.get(trials[index]?.id);
  }

  async show(trials, index, label) {
    const wanted = (this.#wanted = {});
    this.#shownAt = null;
    this.#frame.replaceChildren();
    this.#frame.setAttribute("aria-busy", true);
    const images = await this.prepare(trials, index);
    if (this.#wanted !== wanted) return;
    images.forEach((image, side) => {
      image.alt = images.length > 1 ? `${label}, ${say("version", { number: side + 1 })}` : label;
      if (images.length > 1 && !trials[index].check) image.dataset.score = side + 1;
    });
    this.#frame.replaceChildren(...images);
    this.#fit();
    await nextFrame();
    // A frame's callbacks run just before it is painted, and a task queued from one just after.
    await new Promise((resolve) => setTimeout(resolve));
    if (this.#wanted !== wanted) return;
    this.#shownAt = performance.now();
    this.#frame.setAttribute("aria-busy", false);
  }

  clear() {
    this.#wanted = this.#shownAt = null;
    this.#frame.replaceChildren();
  }

  /** What goes with a vote made now, or null while no picture is on the screen. */
  measure() {
    if (this.#shownAt === null) return null;
    const { width, height } = this.#frame.firstChild;
    const response_ms = Math.min(Math.round(performance.now() - this.#shownAt), 2e9);
    return { response_ms, shown_width: width, shown_height: height, pixel_ratio: devicePixelRatio };
  }

  #loadAll(trial) {
    const urls = [trial.image_url, trial.second_image_url].filter(Boolean);
    return Promise.all(urls.map((url) => persist(() => this.#load(url))));
  }

  async #load(url) {
    const image = Object.assign(new Image(), { src: url, decoding: "sync", draggable: false });
    await image.decode();
    return image;
  }

  #fit() {
    const images = [...this.#frame.children];
    if (!images.length) return;
    const { clientWidth, clientHeight } = this.#frame;
    // Sizes are roots of areas, so that a pair is of equal size even where one of the two was cropped.
    const natural = (image) => Math.sqrt(image.naturalWidth * image.naturalHeight);
    const scale = (image, width, height) =>
      Math.min(width / image.naturalWidth, height / image.naturalHeight, this.#enlarge ? Infinity : 1);
    const within = (width, height) => Math.min(...images.map((image) => natural(image) * scale(image, width, height)));
    const part = (length) => Math.floor((length - GAP * (images.length - 1)) / images.length);
    const beside = within(part(clientWidth), clientHeight);
    const stacked = within(clientWidth, part(clientHeight));
    this.#frame.classList.toggle("stacked", stacked > beside);
    for (const image of images) {
      image.width = Math.round((image.naturalWidth * Math.max(beside, stacked)) / natural(image));
      image.height = Math.round((image.naturalHeight * Math.max(beside, stacked)) / natural(image));
    }
  }
}
