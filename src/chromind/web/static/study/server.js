// Talking to the server. Every request is safe to repeat, and is repeated until it gets through.

import { byId, sleep } from "../dom.js";
import { memory, say, tab } from "./study.js";

const TIMEOUT_MS = 20_000;
const PATIENCE_MS = 1500;
const TROUBLES = { 423: "equipment_busy", 507: "cannot_save" };

/** The server has understood, and says no. `phrase` names its reason, if that is one for participants. */
export class Refusal extends Error {
  constructor(status, { detail, phrase }) {
    super(detail);
    Object.assign(this, { status, phrase });
  }
}

/** Fires "trouble" when the participant is kept waiting. */
export const connection = new EventTarget();

let troubled = 0;

/** Ask until there is an answer. A `quiet` request does not tell the participant of delays. */
export async function request(method, path, body, { quiet = false, blob = false, key = tab.get("key") } = {}) {
  let status = 0;
  let told = false;
  const tell = () => {
    troubled += !told;
    told = true;
    Object.assign(byId("trouble"), { hidden: false, textContent: say(TROUBLES[status] ?? "offline") });
    connection.dispatchEvent(new Event("trouble"));
  };
  const started = performance.now();
  const slow = quiet || blob ? null : setTimeout(tell, 4 * PATIENCE_MS);
  try {
    for (let wait = 150; ; wait = Math.min(2 * wait, 3000)) {
      const attempt = new AbortController();
      const timeout = setTimeout(() => attempt.abort(), blob ? 10 * TIMEOUT_MS : TIMEOUT_MS);
      try {
        status = 0;
        const response = await fetch(`/api/${path}`, {
          method,
          headers: { Authorization: `Bearer ${key ?? ""}`, "Content-Type": "application/json" },
          body: body && JSON.stringify(body),
          signal: attempt.signal,
        });
        if (response.ok) return await (blob ? response.blob() : response.json());
        status = response.status;
        if (status < 500 && status !== 423) throw new Refusal(status, await response.json());
      } catch (error) {
        if (error instanceof Refusal) throw error;
      } finally {
        clearTimeout(timeout);
      }
      if (!quiet && performance.now() - started > PATIENCE_MS) tell();
      await sleep(wait * (0.5 + Math.random()));
    }
  } finally {
    clearTimeout(slow);
    troubled -= told;
    byId("trouble").hidden = !troubled;
  }
}

/** Send a request whose refusal needs no action: the next trial would be refused too. */
export const inform = (method, path, body) => request(method, path, body, { quiet: true }).catch(() => null);

/** Store a trial and get the next. The answer is kept here until the server has it on disk. */
export async function submit(answer) {
  memory.set("answer", answer);
  await flushEvents();
  try {
    return await request("POST", "trials", answer);
  } catch (error) {
    if (error.status !== 409) throw error;
    return await request("GET", "run");
  } finally {
    memory.set("answer", null);
  }
}

/** Where the run stands, once anything left over from before a reload has been sent. */
export function resume() {
  const answer = memory.get("answer");
  return answer ? submit(answer).then(() => request("GET", "run")) : request("GET", "run");
}

export function sendEvent(event) {
  memory.set("events", [...(memory.get("events") ?? []), event]);
  flushEvents({ quiet: true }).catch(() => null);
}

async function flushEvents(options) {
  while (memory.get("events")?.length) {
    const events = memory.get("events").slice(0, 100);
    await request("POST", "events", { events }, options);
    const sent = new Set(events.map((event) => event.id));
    memory.set("events", memory.get("events")?.filter((event) => !sent.has(event.id)) ?? null);
  }
}
