// The rater's API, asked for as long as it takes.

import { persist, request } from "../network.js";

export function call(method, path, body, token) {
  const options = { body, token, timeoutMs: 15_000, credentials: "omit", keepalive: method === "PUT" };
  return persist(() => request(method, path, options));
}
