// Waiting for one of several buttons, or for a form, by click, touch or key.

import { studyTime } from "../clock.js";
import { timeline } from "../timeline.js";

/** The button, from 0, that a key names: digits from 1, then 0, minus and equals. */
export function placeOf(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1]; // by position, for any layout
  return digit ? (+digit + 9) % 10 : ({ Minus: 10, Equal: 11 }[event.code] ?? -1);
}

/** Arrow keys move the focus around the buttons until `signal` ends that. */
export function steerByArrows(buttons, signal) {
  const steer = (event) => {
    const move = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    const at = buttons.indexOf(document.activeElement);
    if (move) buttons.at(at < 0 ? 0 : (at + move) % buttons.length).focus();
  };
  addEventListener("keydown", steer, { signal });
}

function deviceOf(click) {
  if (!click.detail) return "key";
  return ["touch", "pen"].includes(click.pointerType) ? click.pointerType : "mouse";
}

function timed(event, onset, device) {
  timeline.mark("response", studyTime(event.timeStamp));
  return { response_ms: event.timeStamp - onset, device };
}

/** How long after `onset` a form was sent while it was `ready()`, and with what. */
export function confirmed(form, ready, onset, signal) {
  return new Promise((resolve) => {
    const respond = (event, device) => ready() && event.timeStamp >= onset && resolve(timed(event, onset, device));
    // Enter in a text field clicks the form's button. On a slider, not every browser does so.
    form.querySelector("button").addEventListener("click", (event) => respond(event, deviceOf(event)), { signal });
    form.onsubmit = (event) => event.preventDefault();
    const enter = (event) => event.key === "Enter" && (event.preventDefault(), respond(event, "key"));
    form.querySelector("[type=range]")?.addEventListener("keydown", enter, { signal });
  });
}

/** The button pressed after `onset`, how long that took, and with what. `digits` press them too. */
export function pressed(buttons, onset, signal, digits = true) {
  return new Promise((resolve) => {
    let done = false;
    const respond = (place, event, device) => {
      if (done || !buttons[place] || event.timeStamp < onset) return;
      done = true;
      resolve({ place, ...timed(event, onset, device) });
    };
    buttons.forEach((button, place) => {
      button.addEventListener("click", (event) => respond(place, event, deviceOf(event)), { signal });
    });
    const type = (event) => {
      // Ctrl and 0 or minus is the browser's zoom.
      if (!(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) respond(placeOf(event), event, "key");
    };
    if (digits) addEventListener("keydown", type, { signal });
  });
}
