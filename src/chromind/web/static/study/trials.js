// The loop of trials, with its pauses. Only this module knows the template.
//
// A template is the module in templates/ that `study.kind` names. It exports:
//   opensPart(step)        whether the step begins a block or a run, which is then introduced
//   introduce(step)        shows that page, and may return a promise that holds back its button
//   prepare()              lays out the stage
//   present(step, signal)  runs one trial, and gives the answer's own fields
//   conclusion()           optional: a `heading` and `content` for the last page

import { byId, h } from "../dom.js";
import { clockError, synchronize } from "./clock.js";
import { proceed, show } from "./pages.js";
import { askQuestions } from "./questions.js";
import { calibrate, view } from "./screen.js";
import { submit } from "./server.js";
import { say, study } from "./study.js";
import { Interruption, timeline } from "./timeline.js";
import { checkAccuracy, trackerReady } from "./tracker.js";

const template = await import(`./templates/${study.kind}.js`);

const LOST = ["gaze_lost", "nothing_seen"]; // the server says so of a screen that gave no evidence
// After these, the tracker's picture of the screen may no longer be ours.
const NEED_CHECK = ["resized", "zoomed", "left_full_screen"];

async function pause(reason) {
  show("pause", say("paused"), h("p", say(`pause_${reason}`)), !LOST.includes(reason) && h("p", say("saved_so_far")));
  await proceed(say("continue"), study.dwell === "gaze" ? trackerReady() : null);
}

async function trial(step) {
  const listening = new AbortController();
  try {
    const answer = await template.present(step, listening.signal);
    return { ...answer, number: step.number, phases: timeline.take(), view, clock_error_ms: clockError() };
  } finally {
    listening.abort();
  }
}

export async function takePart(state) {
  let [introduced, checked, staged, reason] = [false, false, false, null];
  while (state.step) {
    timeline.trial = state.step.number;
    byId("progress").value = state.progress;
    try {
      if (state.step.questions) {
        state = await submit(await askQuestions(state.step));
        [introduced, checked, staged, reason] = [false, false, false, null];
        continue;
      }
      if (!staged) {
        if (reason) await pause(reason);
        checked &&= !NEED_CHECK.includes(reason);
        await Promise.all([calibrate(), synchronize(5)]);
        if (study.dwell === "gaze" && !checked) await checkAccuracy(template.prepare);
        checked = true;
        if (!introduced) await proceed(say("start"), template.introduce(state.step));
        await template.prepare();
        [introduced, staged] = [true, true];
      }
      state = await submit(await trial(state.step));
      reason = LOST.find((why) => state[why]) ?? timeline.disturbance;
      // Another tab may have gone on, or the answer been sent twice: then nothing is assumed.
      if (state.step && (template.opensPart(state.step) || state.step.number !== timeline.trial + 1)) {
        [introduced, checked, staged, reason] = [false, false, false, null];
      }
      staged &&= !reason;
    } catch (error) {
      if (!(error instanceof Interruption)) throw error;
      [staged, reason] = [false, timeline.disturbance];
    }
  }
  return state;
}

export const conclusion = () => template.conclusion?.();
