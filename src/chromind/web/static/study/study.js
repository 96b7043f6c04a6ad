// The study's settings, and what this browser remembers of its run.

import { byId } from "../dom.js";

export const study = JSON.parse(byId("study").textContent);

/** A phrase of the study as a list of texts, with `values`, which may be elements, in its {places}. */
export const phrase = (name, values = {}) =>
  study.phrases[name].split(/\{(\w+)\}/).map((part, at) => (at % 2 ? written(values[part]) : part));

/** The same as one text. No word reaches a participant in any other way. */
export const say = (name, values) => phrase(name, values).join("");

const written = (value) => (typeof value === "number" ? value.toLocaleString(study.language) : value);

const query = new Map([...new URLSearchParams(location.search)].map(([k, v]) => [k.toUpperCase(), v.trim()]));
// Prolific leaves its placeholder in the link when a researcher previews it.
const given = (name) => (query.get(name)?.startsWith("{{") ? null : query.get(name) || null);

export const prolific = {
  prolific_id: given("PROLIFIC_PID"),
  prolific_study: given("STUDY_ID"),
  prolific_session: given("SESSION_ID"),
};

/** Values that outlast a reload, or only the page if the browser stores nothing. */
class Memory {
  #held = new Map();

  constructor(prefix) {
    this.prefix = `chromind/${prefix}/`;
  }

  get(name) {
    try {
      return this.#held.has(name) ? this.#held.get(name) : JSON.parse(localStorage.getItem(this.prefix + name));
    } catch {
      return null;
    }
  }

  set(name, value) {
    this.#held.set(name, value);
    try {
      if (value === null) localStorage.removeItem(this.prefix + name);
      else localStorage.setItem(this.prefix + name, JSON.stringify(value));
    } catch {}
  }
}

export const memory = new Memory(`${study.id}/${prolific.prolific_id ?? ""}`);
export const computer = new Memory("computer");

export function forgetRun() {
  for (const name of ["key", "answer", "events", "calibration"]) memory.set(name, null);
}

export const randomHex = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (n) => n.toString(16).padStart(2, "0")).join("");
