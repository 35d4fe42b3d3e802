// The crop box on the original. Its width and height are equal shares, so it keeps the picture's shape.

const area = document.getElementById("crop-area");
const box = document.getElementById("crop-box");
const SMALLEST = Number(area.dataset.smallest);

const within = (value, low, high) => Math.min(high, Math.max(low, value));
const rounded = (share) => Math.round(share * 1e4) / 1e4;

export function cropBox(left, top, size) {
  size = rounded(within(size, SMALLEST, 1));
  return { left: rounded(within(left, 0, 1 - size)), top: rounded(within(top, 0, 1 - size)), width: size, height: size };
}

export function showCrop(crop) {
  for (const side of ["left", "top", "width", "height"]) box.style[side] = `${100 * crop[side]}%`;
}

/** Drag a corner to resize, the box to move it, or anywhere else to draw a new one. */
export function listenToCrop({ current, move, release }) {
  let drag = null;
  const at = (event) => {
    const { left, top, width, height } = area.getBoundingClientRect();
    return { x: (event.clientX - left) / width, y: (event.clientY - top) / height };
  };
  const stretch = (anchor, right, down) => (to) => {
    const [dx, dy] = [to.x - anchor.x, to.y - anchor.y];
    const [east, south] = [right ?? dx > 0, down ?? dy > 0];
    const room = Math.min(east ? 1 - anchor.x : anchor.x, south ? 1 - anchor.y : anchor.y);
    const size = Math.max(SMALLEST, Math.min(room, Math.max(east ? dx : -dx, south ? dy : -dy)));
    return cropBox(east ? anchor.x : anchor.x - size, south ? anchor.y : anchor.y - size, size);
  };

  area.addEventListener("pointerdown", (event) => {
    if (event.button || drag) return;
    const [from, crop, corner] = [at(event), current(), event.target.dataset.corner];
    let shape = stretch(from);
    if (corner) {
      const [right, down] = [corner.includes("e"), corner.includes("s")];
      shape = stretch({ x: crop.left + (right ? 0 : crop.width), y: crop.top + (down ? 0 : crop.width) }, right, down);
    } else if (event.target === box && crop.width < 1) {
      shape = (to) => cropBox(crop.left + to.x - from.x, crop.top + to.y - from.y, crop.width);
    }
    drag = { shape, start: event, moved: false };
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    if (event.pointerId !== drag?.start.pointerId) return;
    // A tap wobbles a little, and should not crop.
    drag.moved ||= Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) > 4;
    if (drag.moved) move(drag.shape(at(event)));
  });
  area.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId !== drag?.start.pointerId || event.target !== area) return;
    drag = null;
    release();
  });
}
