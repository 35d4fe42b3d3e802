// The before/after slider. Its range input gives the keyboard and screen readers their usual behaviour.
// Listeners are on the document, because the slider arrives later when its picture is still being rendered.

function show(frame) {
  frame.style.setProperty("--split", `${frame.querySelector("input").value}%`);
}

function follow(frame, event) {
  const box = frame.getBoundingClientRect();
  frame.querySelector("input").value = (100 * (event.clientX - box.left)) / box.width;
  show(frame);
}

document.addEventListener("pointerdown", (event) => {
  const frame = event.target.closest(".compare");
  if (!frame || event.button !== 0) return;
  // Otherwise the click would take the focus away again.
  event.preventDefault();
  frame.setPointerCapture(event.pointerId);
  frame.querySelector("input").focus({ preventScroll: true });
  follow(frame, event);
});

document.addEventListener("pointermove", (event) => {
  const frame = event.target.closest(".compare");
  if (frame?.hasPointerCapture(event.pointerId)) follow(frame, event);
});

document.addEventListener("input", ({ target }) => {
  if (target.closest(".compare")) show(target.closest(".compare"));
  if (target.id === "strength") target.form.querySelector("output").value = target.valueAsNumber.toFixed(2);
});
