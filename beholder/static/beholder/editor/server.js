// The observer's API.

import { persist, request } from "../network.js";

export const linkKey = document.body.dataset.key;

export const attempt = (path, body) => request(body ? "POST" : "GET", `editor/${path}`, { body, token: linkKey, timeoutMs: 30_000 });

export const insist = (path, body) => persist(() => attempt(path, body), { firstMs: 50, mostMs: 2000 });
