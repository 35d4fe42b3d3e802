// Talking to the server, for as long as it takes.

const TIMEOUT_MS = 15000;
const notice = document.getElementById("connection");
let struggling = 0;

export class Refusal extends Error {
  constructor(status, { detail, reason }) {
    super(detail);
    Object.assign(this, { status, reason });
  }
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Repeat `attempt` until it works or throws a Refusal, and meanwhile tell the rater. */
export async function persist(attempt) {
  let tries = 0;
  try {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refusal) throw error;
        if (++tries === 2 && ++struggling) notice.textContent = notice.dataset.text;
        await sleep(Math.min(250 * 2 ** tries, 3000) * (0.5 + Math.random()));
      }
    }
  } finally {
    if (tries >= 2 && !--struggling) notice.textContent = "";
  }
}

export function call(method, path, body, token) {
  return persist(async () => {
    const response = await fetch(`/api/v1/${path}`, {
      method,
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: JSON.stringify(body),
      credentials: "omit",
      // A captive portal answers anything, and must not pass for an acknowledgement.
      redirect: "error",
      keepalive: method === "PUT",
      signal: AbortSignal.timeout?.(TIMEOUT_MS),
    });
    if (response.status === 204) return null;
    if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
    const answer = await response.json();
    if (!response.ok) throw new Refusal(response.status, answer);
    return answer;
  });
}
