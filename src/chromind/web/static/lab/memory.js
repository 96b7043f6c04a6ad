// Each page's one state. The workspace keeps it, so that it outlasts the tab and the lab.

import { call } from "./server.js";
import { fill } from "./widgets.js";

const states = await call("pages"), unsaved = new Set();
let writing = Promise.resolve(), writes = 0;

export const recall = (page) => states[page];

/** Store a state. Writes go in order, and only the latest of those that wait is sent. */
export function remember(page, state) {
  states[page] = { ...state, saved: new Date().toISOString() };
  unsaved.add(page);
  writes++;
  return (writing = writing.then(async () => {
    try {
      for (const each of [...unsaved]) {
        const sent = states[each];
        await call(`pages/${each}`, sent, "PUT");
        if (sent === states[each]) unsaved.delete(each);
      }
      fill("unsaved");
    } catch (error) {
      fill("unsaved", `Your last change has not been saved. ${error.message}`);
    }
  }));
}

/** Take over what another tab has stored, and give the names of those pages. */
export async function catchUp() {
  const before = writes;
  await writing;
  const stored = await call("pages");
  if (writes !== before) return [];
  const changed = Object.keys(stored).filter((page) => !unsaved.has(page) && stored[page].saved !== states[page]?.saved);
  for (const page of changed) states[page] = stored[page];
  return changed;
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
