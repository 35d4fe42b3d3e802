// The observer's API.

export const linkKey = document.body.dataset.key;

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Grows with each failure, and is spread out so that a room full of observers does not ask in step. */
export const backOff = (failures, mostMs) => pause(Math.min(mostMs, 25 * 2 ** failures) * (0.5 + Math.random()));

/** One try. Gives null where trying again may help, and throws a Refusal where it will not. */
export async function attempt(path, body) {
  let response, content;
  try {
    response = await fetch(`/api/v1/editor/${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${linkKey}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(30_000),
    });
    content = await response.blob();
  } catch {
    response = null;
  }
  const failed = !response || response.status >= 500;
  document.getElementById("connection").hidden = !failed;
  if (failed || response.status === 429) return null;
  if (response.ok) return content;
  const { detail } = await new Response(content).json().catch(() => ({ detail: "The server refused that." }));
  throw new Refusal(response.status, detail);
}

export async function insist(path, body) {
  for (let failures = 0; ; failures++) {
    const content = await attempt(path, body);
    if (content) return content;
    await backOff(failures, 2000);
  }
}
