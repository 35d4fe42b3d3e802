// Behaviour shared by the researchers' pages, switched on by data attributes.

const POLL_MS = 1500;
const served = new Map([...document.querySelectorAll("[data-region]")].map((region) => [region.id, region.innerHTML]));

/** Fetch this page again, and swap in each [data-region] that changed. */
export async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok || response.redirected) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of fresh.querySelectorAll("[data-region]")) {
    const shown = document.getElementById(region.id);
    if (!shown || shown.querySelector(":is(input, select, textarea):focus")) continue;
    shown.toggleAttribute("data-live", region.hasAttribute("data-live"));
    if (served.get(region.id) === region.innerHTML) continue;
    served.set(region.id, region.innerHTML);
    replaceContent(shown, region);
  }
  markScrollers();
}

/** What the reader has opened stays open, and the keyboard keeps its place. */
function replaceContent(shown, fresh) {
  const like = (old) => [...shown.querySelectorAll(old.tagName)].find((one) => one.outerHTML === old.outerHTML);
  const [opened, focused] = [shown.querySelectorAll("details[open] > summary"), shown.querySelector(":focus")];
  shown.replaceChildren(...fresh.childNodes);
  for (const summary of opened) like(summary)?.parentElement.setAttribute("open", "");
  if (focused) like(focused)?.focus({ preventScroll: true });
}

/** A table that is wider than its box must be scrollable by keyboard too. */
function markScrollers() {
  for (const box of document.querySelectorAll(".scroll")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
}
new ResizeObserver(markScrollers).observe(document.body);

async function poll() {
  if (!document.hidden && document.querySelector("[data-live]")) await refresh().catch(() => {});
  setTimeout(poll, POLL_MS);
}
setTimeout(poll, POLL_MS / 3);

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The second half of a double click would deal a second campaign, or start a second job.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") event.preventDefault();
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // Pages served without TLS have no clipboard; the selection is there to copy by hand.
  await navigator.clipboard?.writeText(field.value).then(() => (button.textContent = "Copied"));
});
