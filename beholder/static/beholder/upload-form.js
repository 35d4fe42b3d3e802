// A form whose files go to the API route in data-route. A 0 in the route stands for the form's pool.

import { send, timeLeft } from "./sending.js";

const form = document.querySelector("form[data-route]");

function refuse(cause) {
  Object.assign(form.querySelector("[data-refusal]"), { textContent: cause, hidden: false });
}

/** Names the fields at fault as the form labels them. */
function causeOf({ response, message }) {
  const label = (name) => form.querySelector(`label[for="id_${name}"]`)?.textContent ?? name;
  const faults = Object.entries(response?.fields ?? {}).map(([name, causes]) => `${label(name)}: ${causes.join(" ")}`);
  return faults.join(" ") || response?.detail || `The upload failed (${message}). Try again.`;
}

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [body, limit] = [new FormData(form), Number(form.dataset.limit)];
  const large = [...body.values()].find((value) => value.size > limit);
  if (large) return refuse(`${large.name} is over the limit of ${(limit / 1e6).toLocaleString("en")} MB. ${form.dataset.remedy}`);
  for (const [name, value] of [...body]) if ((value.name ?? value) === "") body.delete(name);
  const [bar, status, button] = ["progress", "[role=status]", "button.primary"].map((part) => form.querySelector(part));
  const startedAt = performance.now();
  [bar.hidden, button.disabled] = [false, true];
  try {
    await send(form.dataset.route.replace("/0/", `/${body.get("pool")}/`), body, (loaded, total) => {
      Object.assign(bar, { max: total, value: loaded });
      status.textContent = `Uploading${timeLeft(startedAt, loaded / total)}.`;
    });
    location.assign(location.pathname);
  } catch (error) {
    [bar.hidden, button.disabled, status.textContent] = [true, false, ""];
    refuse(causeOf(error));
  }
});
