// Sending files to the API, since no page's own address takes a large upload.

import { backOff, isPassing, Refusal, Setback } from "./network.js";

const TRIES = 6;
const DISK_FULL = 507;

function sendOnce(url, body, onProgress) {
  // fetch cannot report how much has been sent.
  const request = new XMLHttpRequest();
  return new Promise((resolve, reject) => {
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded, total);
    request.onloadend = () => {
      const { status, response } = request;
      if (status === 202) resolve();
      else if (isPassing(status) && status !== DISK_FULL) reject(new Setback(status, request.getResponseHeader("Retry-After")));
      else reject(Object.assign(new Refusal(status, { detail: response?.detail ?? `error ${status}` }), { response }));
    };
    request.open("POST", url);
    request.responseType = "json";
    request.send(body);
  });
}

/** `repeatable` is for what does no harm if it arrives twice, as it may when the answer is lost. */
export async function send(url, body, onProgress, { repeatable = false } = {}) {
  for (let failures = 1; ; failures++) {
    try {
      return await sendOnce(url, body, onProgress);
    } catch (error) {
      if (!repeatable || error instanceof Refusal || failures === TRIES) throw error;
      await backOff(error, failures);
    }
  }
}

/** Such as ", about 3 min left", once there is a pace to judge by. */
export function timeLeft(startedAt, share) {
  const elapsed = (performance.now() - startedAt) / 1000;
  if (elapsed < 2 || !(share > 0 && share < 1)) return "";
  const seconds = (elapsed * (1 - share)) / share;
  return `, about ${seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`} left`;
}
