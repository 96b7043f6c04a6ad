// One participant's way through the study, from consent to thanks.

import { ask, byId, h, nextEvent } from "../dom.js";
import { clockError, synchronize } from "./clock.js";
import { paragraphs, proceed, show } from "./pages.js";
import { calibrate, view } from "./screen.js";
import { Refusal, inform, request, resume, submit } from "./server.js";
import { forgetRun, memory, prolific, randomHex, study } from "./study.js";
import { Interruption, timeline } from "./timeline.js";
import { checkAccuracy, trackerReady } from "./tracker.js";

const procedure = await import(`./${study.kind}.js`);

const READING_MS_PER_LETTER = 100;
const REASONS = {
  hidden: "You left this tab, so the study waited for you.",
  resized: "The window changed its size.",
  zoomed: "The zoom or the screen changed.",
  left_full_screen: "You left full screen.",
  paused: "Take your time.",
  offline: "The connection was interrupted.",
  gaze_lost: "The eye tracker lost your eyes, so its data for the last screen will not be used.",
};
// After these, the tracker's picture of the screen may no longer be ours.
const NEED_CHECK = ["resized", "zoomed", "left_full_screen"];

async function consent() {
  const agreed = h("input", { type: "checkbox", required: true });
  const decline = h("button", { type: "button" }, "No, thank you");
  const form = h(
    "form",
    h("label.agree", agreed, "I have read this, and I agree to take part."),
    h("div.actions", h("button.primary", "Begin"), decline),
  );
  decline.onclick = () => show("declined", "That's fine", h("p", "Nothing has been stored. You can close this tab."));
  show("consent", document.title, byId("consent").content.cloneNode(true), form);
  form.onsubmit = (event) => event.preventDefault();
  await nextEvent(form, "submit");
  forgetRun();
  memory.set("key", randomHex(24));
  await request("POST", "run", { consent: true, edition: study.edition, ...prolific });
  return resume();
}

/** On a lab's computer, the next person must not slip into a run that was left unfinished. */
async function welcomeBack(state) {
  if (!state.step || prolific.prolific_id) return state;
  const done = `You are ${state.participant}, and ${Math.floor(100 * state.progress)}% of the study is done.`;
  const other = h("button", "I am someone else");
  show("back", "Welcome back", h("p", `${done} You will go on where you left off.`));
  const mine = await Promise.race([proceed("Continue", null, other).then(() => true), nextEvent(other, "click").then(() => false)]);
  return mine ? request("GET", "run") : consent();
}

async function enter() {
  try {
    return memory.get("key") ? await welcomeBack(await resume()) : await consent();
  } catch (error) {
    if (error.status !== 401) throw error;
    return consent();
  }
}

async function pause(reason) {
  const more = " Everything that you have done is saved.";
  show("pause", "Paused", h("p", REASONS[reason] + (reason === "gaze_lost" ? "" : more)));
  await proceed("Continue", study.dwell === "gaze" ? trackerReady() : null);
}

async function trial(step) {
  const listening = new AbortController();
  try {
    const answer = await procedure.present(step, listening.signal);
    return { ...answer, number: step.number, phases: timeline.take(), view, clock_error_ms: clockError() };
  } finally {
    listening.abort();
  }
}

async function takePart(state) {
  let [introduced, checked, staged, reason] = [false, false, false, null];
  while (state.step) {
    timeline.trial = state.step.number;
    byId("progress").value = state.progress;
    try {
      if (!staged) {
        if (reason) await pause(reason);
        checked &&= !NEED_CHECK.includes(reason);
        await Promise.all([calibrate(), synchronize(5)]);
        if (study.dwell === "gaze" && !checked) await checkAccuracy(procedure.prepare);
        checked = true;
        if (!introduced) await proceed("Start", procedure.introduce(state.step));
        await procedure.prepare();
        [introduced, staged] = [true, true];
      }
      state = await submit(await trial(state.step));
      reason = state.gaze_lost ? "gaze_lost" : timeline.disturbance;
      // Another tab may have gone on, or the answer been sent twice: then nothing is assumed.
      if (state.step && (procedure.opensPart(state.step) || state.step.number !== timeline.trial + 1)) {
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

/** One who is `returning` is not sent on, for it may be the next person at a lab's computer. */
async function thank({ completion_url, debriefing, participant }, returning) {
  await timeline.marked();
  byId("progress").value = 1;
  const { favorite } = study.favorite ? await request("GET", "ending") : {};
  const next = h("button", { onclick: () => (forgetRun(), location.reload()) }, "Let someone else take part");
  show(
    "end",
    favorite ? "Your favourite" : "Thank you",
    favorite && h("img.favorite", { src: procedure.svgAddress(favorite), alt: "Your favourite design" }),
    favorite && h("p", "This is our best guess, from all of your responses. Thank you!"),
    h("p.notice.good", "All your responses are saved."),
    paragraphs(debriefing),
    h("p.muted", `Your number in this study is ${participant}. Quote it if you write to the researcher.`),
    h("div.actions", completion_url && h("a.button.primary", { href: completion_url }, "Finish"), !prolific.prolific_id && next),
  );
  document.querySelector(".favorite")?.style.setProperty("background", study.display.background);
  if (document.fullscreenElement) await document.exitFullscreen();
  // There is time to read the debriefing, and nobody is taken from the question whether to withdraw.
  const leave = () => byId("leaving").open || location.assign(completion_url);
  if (completion_url && !returning) setTimeout(leave, (favorite ? 8000 : 3000) + READING_MS_PER_LETTER * debriefing.length);
}

async function withdraw() {
  if ((await ask(byId("leaving"))) !== "withdraw") return;
  await request("DELETE", "run").catch((error) => error.status === 401 || Promise.reject(error));
  forgetRun();
  location.hash = "withdrawn";
  location.reload();
}

async function main() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", location.pathname + location.search);
  if (fragment.has("withdrawn")) {
    return show("withdrawn", "You have withdrawn", h("p", "Your data have been deleted. You can close this tab."));
  }
  if (fragment.has("key")) {
    forgetRun();
    memory.set("key", fragment.get("key"));
  }
  let state = await enter();
  const returning = !state.step;
  byId("withdraw").hidden = byId("progress").hidden = false;
  byId("withdraw").onclick = withdraw;
  if (state.step) {
    await synchronize(3);
    timeline.trial = state.step.number;
    timeline.note("loaded");
    // This keeps the equipment for this participant, and follows the drift between the clocks.
    const beat = study.lab && setInterval(() => (inform("GET", "equipment"), synchronize(2)), 4000);
    state = await takePart(state).finally(() => clearInterval(beat));
  }
  await thank(state, returning);
}

main().catch((error) => {
  const refused = error instanceof Refusal;
  const said = refused ? error.message : "Everything that you have done is saved. Reload the page to go on.";
  show("refused", refused ? "Sorry" : "Something went wrong", h("p", said));
  if (!refused) throw error;
});
