// What the page remembers across reloads and shares between tabs.

export class Memory {
  #prefix;
  #storage = null;
  // What could not be stored, as where a browser blocks storage; it lasts as long as the page.
  #held = new Map();

  /** With no `name`, nothing outlives the page. */
  constructor(name) {
    this.#prefix = `beholder:${name}:`;
    try {
      if (name) this.#storage = localStorage;
    } catch {}
  }

  get(key) {
    return this.#held.get(key) ?? JSON.parse(this.#storage?.getItem(this.#prefix + key) ?? "null");
  }

  set(key, value) {
    try {
      this.#storage.setItem(this.#prefix + key, JSON.stringify(value));
      this.#held.delete(key);
    } catch {
      this.#held.set(key, value);
    }
  }

  remove(key) {
    this.#held.delete(key);
    this.#storage?.removeItem(this.#prefix + key);
  }

  keys() {
    const stored = Object.keys(this.#storage ?? {}).filter((key) => key.startsWith(this.#prefix));
    return [...new Set([...stored.map((key) => key.slice(this.#prefix.length)), ...this.#held.keys()])];
  }

  /** Call `listener(key, value)` when another tab changes something. */
  watch(listener) {
    addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(this.#prefix)) listener(key.slice(this.#prefix.length), JSON.parse(newValue));
    });
  }
}
