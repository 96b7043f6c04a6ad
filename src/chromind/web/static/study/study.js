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

/** Values in one of the browser's stores, or only in the page if the browser stores nothing. */
class Memory {
  #unstored = new Map();

  constructor(store, prefix) {
    Object.assign(this, { store, prefix });
  }

  get(name) {
    const path = this.#path(name);
    try {
      return this.#unstored.has(path) ? this.#unstored.get(path) : JSON.parse(window[this.store].getItem(path));
    } catch {
      return null;
    }
  }

  set(name, value) {
    const path = this.#path(name);
    try {
      if (value === null) window[this.store].removeItem(path);
      else window[this.store].setItem(path, JSON.stringify(value));
      this.#unstored.delete(path);
    } catch {
      this.#unstored.set(path, value);
    }
  }

  #path(name) {
    return `chromind/${this.prefix()}/${name}`;
  }
}

const link = () => `${study.id}/${prolific.prolific_id ?? ""}`;

/** Its "key" names the run of this tab, whatever other tabs do. */
export const tab = new Memory("sessionStorage", link);
/** Its "key" names the run that was begun last in any tab, which is what a new tab is offered. */
export const browser = new Memory("localStorage", link);
/** What belongs to the run of this tab. Its name holds too little of the key to open the run. */
export const memory = new Memory("localStorage", () => `${study.id}/run/${tab.get("key")?.slice(0, 12)}`);
export const computer = new Memory("localStorage", () => "computer");

/** Remove what the browser holds of this tab's run, but for the tab's own key. */
export function forgetRun() {
  for (const name of ["answer", "events", "calibration", "withdrawing"]) memory.set(name, null);
  if (browser.get("key") === tab.get("key")) browser.set("key", null);
}

export const randomHex = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (n) => n.toString(16).padStart(2, "0")).join("");
