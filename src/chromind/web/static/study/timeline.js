// Showing phases for whole animation frames, and noticing whatever disturbs them.

import { byId } from "../dom.js";
import { studyTime } from "./clock.js";
import { connection, inform, sendEvent } from "./server.js";
import { randomHex, study } from "./study.js";

export const stage = byId("stage");

/** Thrown when a trial cannot go on as it should. It is shown again after a pause. */
export class Interruption extends Error {}

const nextFrame = () => new Promise(requestAnimationFrame);

class Timeline {
  frameMs = 1000 / 60;
  trial = 1;
  /** Why the participant must be paused, if they must. */
  disturbance = null;
  #phase = null;
  #ended = [];
  #markers = Promise.resolve();
  #waiting = new Set();

  /** Take the screen, and measure its refresh interval. */
  async open() {
    this.disturbance = null;
    this.#phase = null;
    this.#ended = [];
    stage.dataset.phase = "idle";
    stage.hidden = false;
    byId("pages").hidden = true;
    const times = [];
    while (times.length < 21) times.push(await this.unlessDisturbed(nextFrame()));
    const gaps = times.slice(1).map((time, index) => time - times[index]).sort((a, b) => a - b);
    // A busy computer skips frames, so the short gaps are the true ones, but for a few that catch up.
    const single = gaps.filter((gap) => 0.7 * gaps[3] <= gap && gap <= 1.4 * gaps[3]);
    this.frameMs = single.reduce((sum, gap) => sum + gap) / single.length;
  }

  close() {
    this.#phase = null;
    stage.dataset.phase = "idle";
    stage.hidden = true;
    byId("pages").hidden = false;
  }

  get phaseName() {
    return this.#phase?.name ?? null;
  }

  /**
   * Show a phase on the frame nearest to the end of the current one, and give that frame's time.
   * It lasts `ms`, or with null until the next is entered. A phase of 0 ms is left out.
   */
  async enter(name, ms = null) {
    if (ms === 0) return null;
    const current = this.#phase;
    let time;
    do time = await this.unlessDisturbed(nextFrame());
    while (current?.ms && time - current.start < current.ms - this.frameMs / 2);
    this.#change(name, ms, time);
    return time;
  }

  /** Go through the phases after a response, which a disturbance can cut short but not undo. */
  async windDown(...phases) {
    try {
      for (const [name, ms] of phases) await this.enter(name, ms);
    } catch (error) {
      if (!(error instanceof Interruption)) throw error;
      this.#change("idle", null, performance.now());
    }
  }

  /** The phases that have ended since the last call. */
  take() {
    return this.#ended.splice(0);
  }

  /** Send a marker, if the study does. They go one by one, so that they arrive in order. */
  mark(event, onset_ms) {
    const onset = { event, onset_ms, number: this.trial };
    if (study.markers) this.#markers = this.#markers.then(() => inform("POST", "markers", onset));
  }

  /** Resolves when the markers so far have left. */
  marked() {
    return this.#markers;
  }

  /** Wait for the promise, or throw at a disturbance other than the `tolerated` one. */
  async unlessDisturbed(promise, tolerated = null) {
    const disturbed = () => this.disturbance && this.disturbance !== tolerated;
    if (disturbed()) throw new Interruption();
    let stop;
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.add((stop = () => disturbed() && reject(new Interruption())));
        promise.then(resolve, reject);
      });
    } finally {
      this.#waiting.delete(stop);
    }
  }

  note(event) {
    sendEvent({ id: randomHex(8), event, time_ms: studyTime(), trial: this.trial, phase: this.phaseName });
  }

  disturb(event) {
    if (stage.hidden) return;
    // Dragging a window's edge, or waiting for the server, is one event.
    if (this.disturbance !== event) this.note(event);
    this.disturbance = event;
    for (const stop of this.#waiting) stop();
  }

  #change(name, ms, time) {
    if (this.#phase) {
      const { name, onset_ms, start, dropped } = this.#phase;
      this.#ended.push({ name, onset_ms, duration_ms: Math.max(time - start, 0), dropped_frames: dropped });
    }
    stage.dataset.phase = name;
    this.#phase = name === "idle" ? null : { name, ms, start: time, onset_ms: studyTime(time), dropped: 0 };
    if (!this.#phase) return;
    this.mark(name, this.#phase.onset_ms);
    this.#countDropped(this.#phase);
  }

  async #countDropped(phase) {
    for (let before = phase.start, time; this.#phase === phase; before = time) {
      time = await nextFrame();
      phase.dropped += Math.max(Math.round((time - before) / this.frameMs) - 1, 0);
    }
  }
}

export const timeline = new Timeline();

let away = false;
document.addEventListener("visibilitychange", () => {
  if (document.hidden) timeline.disturb("hidden");
  else if (away) timeline.note("visible");
  away = document.hidden && timeline.disturbance === "hidden";
});
connection.addEventListener("trouble", () => timeline.disturb("offline"));
byId("pause").addEventListener("click", () => timeline.disturb("paused"));
addEventListener("keydown", (event) => event.key === "Escape" && timeline.disturb("paused"));
