// Requests that outlast a busy server or a poor connection.

const LONGEST_WAIT_MS = 60_000;

/** The server has said no, and asking again would change nothing. */
export class Refusal extends Error {
  constructor(status, { detail = "The server refused that.", reason }) {
    super(detail);
    Object.assign(this, { status, reason });
  }
}

/** Asking again may help. */
export class Setback extends Error {
  constructor(status, retryAfter) {
    super(status ? `the server is busy or down, error ${status}` : "the connection failed");
    Object.assign(this, { status, waitMs: Math.min(1000 * Number(retryAfter) || 0, LONGEST_WAIT_MS) });
  }
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const isPassing = (status) => !status || status >= 500 || status === 408 || status === 429;

/** Grows with each failure, and is spread out so that a room full of people does not ask in step. */
export function backOff(error, failures, { firstMs = 250, mostMs = 3000 } = {}) {
  return sleep((error.waitMs ?? 0) + Math.min(mostMs, firstMs * 2 ** failures) * (0.5 + Math.random()));
}

/** One try at the API. Resolves with the answer's JSON, or a Blob, or null if it is empty. */
export async function request(method, path, { body, token, timeoutMs, ...options }) {
  let response, content;
  try {
    response = await fetch(`/api/v1/${path}`, {
      method,
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: body && JSON.stringify(body),
      redirect: "error",
      signal: AbortSignal.timeout?.(timeoutMs),
      ...options,
    });
    if (response.status === 204) return null;
    const type = response.headers.get("Content-Type") ?? "";
    if (type.includes("json")) content = await response.json();
    else if (type.startsWith("image/")) content = await response.blob();
  } catch {
    throw new Setback();
  }
  // Any other type is a proxy's or a captive portal's, and must pass for neither an acknowledgement nor a refusal.
  if (!content || isPassing(response.status)) throw new Setback(response.status, response.headers.get("Retry-After"));
  if (!response.ok) throw new Refusal(response.status, content);
  return content;
}

let struggling = 0;

/** Repeat `attempt` until it works or is refused. Meanwhile the page's #connection says so. */
export async function persist(attempt, pace) {
  const notice = document.getElementById("connection");
  let told = false;
  try {
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refusal) throw error;
        if (!told && (failures > 1 || error.waitMs)) {
          told = true;
          struggling++;
          notice.textContent = notice.dataset.text;
        }
        await backOff(error, failures, pace);
      }
    }
  } finally {
    if (told && !--struggling) notice.textContent = "";
  }
}
