// The browser's time on the study's clock.

import { request } from "./server.js";

// Quartz clocks part by less than this, so an old reading is worth less than a new one.
const MOST_DRIFT = 1e-4;

let best = { offset: performance.timeOrigin, error: 1e8, at: 0 };

const errorOf = (reading) => reading.error + MOST_DRIFT * (performance.now() - reading.at);

/** Ask the time. The server read its clock at some moment of the round trip: the shortest wins. */
export async function synchronize(rounds, options) {
  for (let round = 0; round < rounds; round++) {
    const sent = performance.now();
    const { time_ms } = await request("GET", "clock", null, options);
    const at = performance.now();
    const reading = { offset: time_ms - (sent + at) / 2, error: (at - sent) / 2, at };
    // A computer that slept, or a server that was restarted, makes the old reading plainly wrong.
    const stale = Math.abs(reading.offset - best.offset) > reading.error + errorOf(best);
    if (stale || reading.error < errorOf(best)) best = reading;
  }
}

export const studyTime = (time = performance.now()) => time + best.offset;
export const clockError = () => errorOf(best);
