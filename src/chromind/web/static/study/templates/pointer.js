// The pointer-contingent view: a design is clear only while the pointer is on it.

import { placeOf } from "./response.js";
import { stage } from "../timeline.js";

// Where the pointer is, if it has moved since the last screen. One left lying is not looking.
let position = null;
const follow = (event) => (position = event);
const lift = (event) => (event.type !== "pointerup" || event.pointerType !== "mouse") && (position = null);
stage.addEventListener("pointermove", follow);
stage.addEventListener("pointerdown", follow);
for (const type of ["pointerup", "pointercancel", "pointerleave"]) stage.addEventListener(type, lift);

/** Uncover and time the areas from `onset`. The function returned stops that, and gives the times. */
export function trackPointer(areas, boxes, onset, signal, digitsUncover) {
  const visits = [{ place: -1, from: onset }];
  let device = null;
  const moveTo = (place, time) => {
    if (place === visits.at(-1).place) return;
    areas.forEach((area, index) => area.classList.toggle("seen", index === place));
    visits.push({ place, from: Math.max(time, visits.at(-1).from) });
  };
  const point = (time) => {
    const { clientX: x, clientY: y, pointerType } = position ?? {};
    device = pointerType || device;
    moveTo(boxes.findIndex((box) => box.left <= x && x < box.right && box.top <= y && y < box.bottom), time);
  };
  const press = (place, event) => {
    if (!areas[place]) return;
    device = "key";
    moveTo(place, event.timeStamp);
  };
  for (const type of ["pointermove", "pointerdown", "pointerup", "pointercancel", "pointerleave"]) {
    stage.addEventListener(type, (event) => point(event.timeStamp), { signal });
  }
  const focus = (event) => event.target.matches(":focus-visible") && press(areas.indexOf(event.target), event);
  stage.addEventListener("focusin", focus, { signal });
  if (digitsUncover) addEventListener("keydown", (event) => press(placeOf(event), event), { signal });
  point(onset);
  return (end) => {
    moveTo(-1, end);
    if (position?.pointerType === "mouse") position = null;
    // In a busy browser, a movement can be stamped later than the frame that ended the screen.
    const dwell_ms = areas.map(() => 0);
    visits.forEach(({ place, from }, at) => {
      if (place >= 0) dwell_ms[place] += Math.max(Math.min(visits[at + 1].from, end) - from, 0);
    });
    return { dwell_ms, device };
  };
}
