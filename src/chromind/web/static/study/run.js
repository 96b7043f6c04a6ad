// Whose run this is: consent, coming back, withdrawal and the last page. It knows no template.

import { ask, byId, h, nextEvent } from "../dom.js";
import { either, paragraphs, show } from "./pages.js";
import { Refusal, request, resume } from "./server.js";
import { browser, forgetRun, memory, prolific, randomHex, say, study, tab } from "./study.js";

const READING_MS_PER_LETTER = 100;

let withdrawing = false;

/** Find this tab's run or begin one, and give its state. */
export async function enter() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", location.pathname + location.search);
  addEventListener("hashchange", () => location.reload()); // a link pasted here loads nothing by itself
  if (linked) await adopt(linked);
  tab.set("key", tab.get("key") ?? browser.get("key"));
  if (!tab.get("key")) return consent();
  if (memory.get("withdrawing")) await withdraw();
  try {
    const state = await resume();
    return linked ? admitted(state) : await welcomeBack(state);
  } catch (error) {
    if (error.phrase !== "key_unknown") throw error;
    return consent(); // the sign-up never arrived
  }
}

/** Take the key of a link from the monitor, but not in place of another person's without asking. */
async function adopt(key) {
  const owner = (key) => request("GET", "owner", null, { key });
  const { participant } = await owner(key).catch(() => Promise.reject(new Refusal(404, { phrase: "dead_link" })));
  const held = tab.get("key") ?? browser.get("key");
  const other = held && held !== key && (await owner(held).catch(() => null));
  if (other && !other.finished) {
    show("which", say("which_run"), h("p", say("two_runs", { participant, other: other.participant })));
    if (!(await either(say("go_on_as", { participant }), say("go_on_as", other)))) return;
  }
  hold(key);
}

function hold(key) {
  tab.set("key", key);
  browser.set("key", key);
}

async function consent() {
  byId("withdraw").hidden = true;
  const before = browser.get("key");
  await request("POST", "admission", prolific);
  const agreed = h("input", { type: "checkbox", required: true });
  const decline = h("button", { type: "button" }, say("decline"));
  const form = h("form", h("label.agree", agreed, say("agree")), h("div.actions", h("button.primary", say("begin")), decline));
  decline.onclick = () => show("declined", say("declined"), h("p", say("nothing_stored")));
  show("consent", study.title, paragraphs(study.consent), form);
  form.onsubmit = (event) => event.preventDefault();
  await nextEvent(form, "submit");

  // If another tab has begun meanwhile, it is most likely the same person.
  const begun = browser.get("key") !== before && browser.get("key");
  hold(begun || randomHex(24));
  try {
    await request("POST", "run", { consent: true, edition: study.edition, ...prolific });
  } catch (error) {
    tab.set("key", null);
    browser.set("key", before);
    throw error;
  }
  return begun ? welcomeBack(await resume()) : admitted(await resume());
}

/** On a lab's computer, the next person must not slip into a run that was left unfinished. */
async function welcomeBack(state) {
  admitted(state);
  if (!state.step || prolific.prolific_id) return state;
  const where = say("where_you_are", { participant: state.participant, percent: Math.floor(100 * state.progress) });
  show("back", say("welcome_back"), h("p", where));
  return (await either(say("continue"), say("someone_else"))) ? request("GET", "run") : consent();
}

/** From here on, the person can withdraw. */
function admitted(state) {
  byId("leaver").textContent = say("withdraw_warning", state);
  byId("withdraw").hidden = false;
  byId("withdraw").onclick = async () => (await ask(byId("leaving"))) === "withdraw" && withdraw().catch(explain);
  return state;
}

/** Ask the server to delete the run, through reloads too. It always throws, for `explain`. */
async function withdraw() {
  memory.set("withdrawing", (withdrawing = true));
  byId("withdraw").hidden = true;
  show("withdrawing", say("deleting"), h("p", say("keep_open")));
  await request("DELETE", "run").finally(() => memory.set("withdrawing", null));
  throw new Refusal(401, { phrase: "deleted" });
}

function nextPerson() {
  const leave = () => (forgetRun(), tab.set("key", null), location.reload());
  return !prolific.prolific_id && h("button", { onclick: leave }, say("next_person"));
}

/** One who is `returning` is not sent on, for it may be the next person at a lab's computer. */
export async function thank({ completion_url, debriefing, participant }, result, returning) {
  show(
    "end",
    result?.heading ?? say("thanks"),
    ...(result?.content ?? []),
    h("p.notice.good", say("all_saved")),
    paragraphs(debriefing),
    h("p.muted", say("your_number", { participant })),
    h("div.actions", completion_url && h("a.button.primary", { href: completion_url }, say("finish")), nextPerson()),
  );
  if (document.fullscreenElement) await document.exitFullscreen();
  // There is time to read the debriefing, and nobody is taken from a withdrawal.
  const leave = () => byId("leaving").open || withdrawing || location.assign(completion_url);
  if (completion_url && !returning) setTimeout(leave, (result ? 8000 : 3000) + READING_MS_PER_LETTER * debriefing.length);
}

/** Show why the run cannot go on. Only the server's word says that data are deleted. */
export function explain(error) {
  const next = error.status === 401 && h("div.actions", nextPerson());
  if (document.fullscreenElement) document.exitFullscreen();
  if (next) byId("withdraw").hidden = byId("progress").hidden = true;
  if (error.phrase === "deleted") {
    forgetRun();
    return show("withdrawn", say("withdrawn"), h("p", say("deleted")), prolific.prolific_id && h("p.notice", say("return_submission")), next);
  }
  const heading = say(withdrawing ? "not_deleted" : error.phrase ? "sorry" : "failed");
  const detail = error instanceof Refusal && !error.phrase && h("p.muted", error.message);
  show("refused", heading, paragraphs(say(error.phrase || "reload")), detail, next);
  if (!(error instanceof Refusal)) throw error;
}
