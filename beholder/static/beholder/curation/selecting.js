// Ticking images in the grid, and the bar that acts on them.

const bar = document.getElementById("bulk");
const grid = document.getElementById("images");
const boxes = () => [...grid.querySelectorAll("[name=image]")];
let ticked = new Set();
let anchor = null;

function show() {
  const everything = grid.querySelector("[name=everything]:checked");
  ticked = new Set(boxes().filter((box) => box.checked).map((box) => box.value));
  const count = everything ? Number(everything.value) : ticked.size;
  bar.hidden = count === 0;
  document.getElementById("selected").textContent = `${count.toLocaleString("en")} selected`;
  for (const field of bar.querySelectorAll("[data-for]")) {
    field.hidden = field.disabled = field.dataset.for !== bar.elements.action.value;
  }
}

grid.addEventListener("click", ({ target, shiftKey }) => {
  if (target.id === "select-page") for (const box of boxes()) box.checked = target.checked;
  if (target.name === "image") {
    const all = boxes();
    const ends = [all.indexOf(anchor), all.indexOf(target)].sort((a, b) => a - b);
    if (shiftKey && ends[0] >= 0) for (const box of all.slice(ends[0], ends[1] + 1)) box.checked = target.checked;
    anchor = target;
  }
  const everything = grid.querySelector("[name=everything]");
  if (everything && target !== everything && target.type === "checkbox") everything.checked = false;
  show();
});
bar.addEventListener("change", show);
document.getElementById("select-none").addEventListener("click", () => {
  for (const box of grid.querySelectorAll("[type=checkbox]")) box.checked = false;
  show();
});

// A running job redraws the grid, which must not cost the curator their ticks.
new MutationObserver(() => {
  for (const box of boxes()) box.checked = ticked.has(box.value);
  show();
}).observe(grid, { childList: true });
addEventListener("pageshow", show);
show();
