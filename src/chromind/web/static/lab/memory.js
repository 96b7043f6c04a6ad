// Each page's one state. The workspace keeps it, so that it outlasts the tab and the lab.

import { call } from "./server.js";
import { fill } from "./widgets.js";

const OVERTAKEN = "Another window had changed this page, and its work is now shown. Please make your last change again.";

const states = await call("pages"), known = { ...states }, unsaved = new Set(); // `known` is what the workspace last had
let writing = Promise.resolve(), catching, show;

export const recall = (page) => states[page];

/** Store a state. Writes go in order, and only the latest of those that wait is sent. */
export function remember(page, state) {
  states[page] = { ...state, saved: new Date().toISOString() };
  unsaved.add(page);
  return (writing = writing.then(write).catch((error) => fill("unsaved", `Your last change has not been saved. ${error.message}`)));
}

/** The server takes a state only from a tab that knew the one before. */
async function write() {
  for (const page of [...unsaved]) {
    const sent = states[page];
    const isTaken = await call(`pages/${page}?${new URLSearchParams({ after: known[page]?.saved ?? "" })}`, sent, "PUT");
    fill("unsaved", !isTaken && OVERTAKEN);
    if (!isTaken || sent === states[page]) unsaved.delete(page);
    if (isTaken) known[page] = sent;
    else catchUp();
  }
}

/** `draw` is given the names of the pages that another tab has changed. */
export const onCatchingUp = (draw) => (show = draw);
export const caughtUp = () => catching;

/** Take over what other tabs have stored or deleted. */
export const catchUp = () => (catching = takeOver().catch(() => {})); // the next click will say why

async function takeOver() {
  await writing;
  const before = { ...states }, stored = await call("pages");
  const isUntouched = (page) => !unsaved.has(page) && states[page] === before[page];
  const changed = Object.keys({ ...stored, ...states }).filter((page) => isUntouched(page) && stored[page]?.saved !== states[page]?.saved);
  for (const page of changed) known[page] = states[page] = stored[page];
  show(changed);
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
