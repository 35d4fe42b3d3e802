// Shows one picture at a time, with the next few already decoded.

import { persist } from "./server.js";

const AHEAD = 4;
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
    const urls = trials.slice(Math.max(0, index - 1), index + AHEAD + 1).map((trial) => trial.image_url);
    this.#decoded = new Map(urls.map((url) => [url, this.#decoded.get(url) ?? persist(() => this.#load(url))]));
    return this.#decoded.get(trials[index]?.image_url);
  }

  async show(trials, index, label) {
    const wanted = (this.#wanted = {});
    this.#shownAt = null;
    this.#frame.replaceChildren();
    this.#frame.setAttribute("aria-busy", true);
    const image = await this.prepare(trials, index);
    if (this.#wanted !== wanted) return;
    image.alt = label;
    this.#frame.replaceChildren(image);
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

  async #load(url) {
    const image = Object.assign(new Image(), { src: url, decoding: "sync" });
    await image.decode();
    return image;
  }

  #fit() {
    const image = this.#frame.firstChild;
    if (!image) return;
    const room = Math.min(this.#frame.clientWidth / image.naturalWidth, this.#frame.clientHeight / image.naturalHeight);
    const scale = this.#enlarge ? room : Math.min(1, room);
    image.width = Math.round(image.naturalWidth * scale);
    image.height = Math.round(image.naturalHeight * scale);
  }
}
