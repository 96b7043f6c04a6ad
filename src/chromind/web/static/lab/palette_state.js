// The Palettes page's one state, and the way back. Everything that the page shows follows from it.

import { byId } from "../dom.js";
import { caughtUp, recall, remember } from "./memory.js";
import { Problem, call } from "./server.js";
import { counted, reportingTo } from "./widgets.js";

const MOST_UNDONE = 100, TWIN_DISTANCE = 24; // in sRGB levels
const FIRST = {
  palette: null, // {colors, shares, roles}
  origin: "design", // or "picture" or "colors"
  title: "", source: "", pasted: "", offers: [], locks: [],
  brief: { words: "warm inviting", avoid: "", n: 5, contrast: "", cvd_safe: false }, // the controls
  check: { words: "", avoid: "", typed: false }, // what it is judged against
};
const CHART = { product: "categorical", steps: "", background: "white" };

export const attempt = reportingTo("palette-problem");
export const stored = () => ({ now: FIRST, past: [], chart: CHART, ...recall("palettes") });
export const current = () => stored().now;

/** A palette with what its variations, swaps and themes must keep, as the server takes it. */
export const required = ({ palette, locks, brief }) => ({ ...palette, lock: locks, contrast: brief.contrast || null, cvd_safe: brief.cvd_safe });

const waiting = [];
let show = () => {}, lastGesture;

/** `draw` is given the state and the server's reading of it after each change, or failed change. */
export const onChange = (draw) => (show = draw);
export const isLast = () => waiting.length < 2;

/**
 * Apply what `next` makes of the state, in the order asked. Changes of one `gesture`, such as
 * typing or a drag, are one step to undo, and one that waits gives way to the next.
 */
export async function change(next, { gesture, undoing = false } = {}) {
  if (gesture && waiting.length > 1 && waiting.at(-1).gesture === gesture) waiting.pop();
  if (waiting.push({ next, gesture, undoing }) > 1) return;
  byId("palette-stage").ariaBusy = true;
  for (; waiting.length; waiting.shift()) await attempt(() => apply(waiting[0])).catch(reportError);
  byId("palette-stage").ariaBusy = false;
}

let reading;
async function apply({ next, gesture, undoing }) {
  let failed = true;
  try {
    await caughtUp();
    const { now: before, past } = stored(), now = { ...before, ...(await next(before)) }, { words, avoid } = now.check;
    if (!now.palette) return;
    now.locks = [...new Set(now.locks)].filter((color) => now.palette.colors.includes(color));
    reading = await call("palettes/read", { ...required(now), words, avoid });
    failed = false;
    if (JSON.stringify(now) === JSON.stringify(before) && !undoing) return;
    const isStep = before.palette && !(gesture && gesture === lastGesture);
    lastGesture = gesture;
    remember("palettes", { ...stored(), now, past: undoing ? past.slice(0, -1) : isStep ? [...past, before].slice(-MOST_UNDONE) : past });
  } finally {
    if (reading) show(current(), reading, failed); // after a refusal too, so that no control keeps what was refused
  }
}

export const undo = () => stored().past.length && change(() => stored().past.at(-1), { undoing: true });

/** Another palette with the locked colours in it: each for its near twin, in its own place, or for its nearest. */
export function withLocks(other, { palette, locks }) {
  const colors = [...other.colors];
  if (locks.length > colors.length) throw new Problem(`${locks.length} colours are locked, but this would give only ${counted(colors.length, "colour")}.`);
  for (const lock of locks.filter((color) => !colors.includes(color))) {
    const free = [...colors.keys()].filter((index) => !locks.includes(colors[index]) || colors.indexOf(colors[index]) < index);
    const own = colors.length === palette.colors.length ? palette.colors.indexOf(lock) : -1;
    const [nearest] = free.toSorted((a, b) => distance(colors[a], lock) - distance(colors[b], lock));
    colors[free.includes(own) && distance(colors[nearest], lock) > TWIN_DISTANCE ? own : nearest] = lock;
  }
  return { ...other, colors };
}

export const distance = (a, b) => Math.hypot(...[1, 3, 5].map((at) => parseInt(a.substr(at, 2), 16) - parseInt(b.substr(at, 2), 16)));
