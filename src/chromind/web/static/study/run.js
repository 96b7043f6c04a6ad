// Whose run this is: consent, coming back, withdrawal and the last page. It knows no template.

import { ask, byId, h, nextEvent } from "../dom.js";
import { paragraphs, proceed, show } from "./pages.js";
import { request, resume } from "./server.js";
import { forgetRun, memory, prolific, randomHex, study } from "./study.js";

const READING_MS_PER_LETTER = 100;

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

export async function enter() {
  try {
    return memory.get("key") ? await welcomeBack(await resume()) : await consent();
  } catch (error) {
    if (error.status !== 401) throw error;
    return consent();
  }
}

/** One who is `returning` is not sent on, for it may be the next person at a lab's computer. */
export async function thank({ completion_url, debriefing, participant }, result, returning) {
  const next = h("button", { onclick: () => (forgetRun(), location.reload()) }, "Let someone else take part");
  show(
    "end",
    result?.heading ?? "Thank you",
    ...(result?.content ?? []),
    h("p.notice.good", "All your responses are saved."),
    paragraphs(debriefing),
    h("p.muted", `Your number in this study is ${participant}. Quote it if you write to the researcher.`),
    h("div.actions", completion_url && h("a.button.primary", { href: completion_url }, "Finish"), !prolific.prolific_id && next),
  );
  if (document.fullscreenElement) await document.exitFullscreen();
  // There is time to read the debriefing, and nobody is taken from the question whether to withdraw.
  const leave = () => byId("leaving").open || location.assign(completion_url);
  if (completion_url && !returning) setTimeout(leave, (result ? 8000 : 3000) + READING_MS_PER_LETTER * debriefing.length);
}

export async function withdraw() {
  if ((await ask(byId("leaving"))) !== "withdraw") return;
  await request("DELETE", "run").catch((error) => error.status === 401 || Promise.reject(error));
  forgetRun();
  location.hash = "withdrawn";
  location.reload();
}
