// Waiting for one of several buttons, by click, touch or key.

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

/** The button pressed after `onset`, how long that took, and with what. */
export function pressed(buttons, onset, signal) {
  return new Promise((resolve) => {
    let done = false;
    const respond = (place, event, device) => {
      if (done || !buttons[place] || event.timeStamp < onset) return;
      done = true;
      timeline.mark("response", studyTime(event.timeStamp));
      resolve({ place, response_ms: event.timeStamp - onset, device });
    };
    buttons.forEach((button, place) => {
      const click = (event) => {
        const pointer = ["touch", "pen"].includes(event.pointerType) ? event.pointerType : "mouse";
        respond(place, event, event.detail ? pointer : "key");
      };
      button.addEventListener("click", click, { signal });
    });
    const type = (event) => {
      // Ctrl and 0 or minus is the browser's zoom.
      if (!(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) respond(placeOf(event), event, "key");
    };
    addEventListener("keydown", type, { signal });
  });
}
