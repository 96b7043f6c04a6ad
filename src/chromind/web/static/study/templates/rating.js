// Rating or naming a picture or a patch: cross, cue, stimulus, one prompt after another, blank.

import { h, sleep } from "../../dom.js";
import { paragraphs, show } from "../pages.js";
import { prompt } from "./prompts.js";
import { setStage } from "../screen.js";
import { request } from "../server.js";
import { say, study } from "../study.js";
import { stage, timeline } from "../timeline.js";

const { cross_ms, cue_ms, picture_ms, blank_ms } = study.timing;
const { keep_stimulus } = study.prompts[0];
const naming = study.template === "naming";
const GAP_PX = 16; // between the stimulus and the prompt, and at the window's edges
const BETWEEN_MS = 150; // without a prompt, so that the next is noticed and a double click misses it
const AT_ONCE = 4;

const cue = h("p", { id: "cue" });
const image = h("img", { alt: "", draggable: false });
const picture = h("div", { id: "picture" });
const prompts = study.prompts.map(prompt);
const check = study.check_points > 0 && prompt({ kind: "points", points: study.check_points });
const scale = h("div", { id: "scale" }, [...prompts, check].map((one) => one && one.element));
stage.classList.toggle("keep", keep_stimulus);
stage.classList.add("rating");
stage.style.setProperty("--size", study.display.size_mm);
stage.append(cue, picture, scale);

const loaded = new Map();

async function load(stimulus) {
  if (!loaded.has(stimulus)) {
    loaded.set(stimulus, URL.createObjectURL(await request("GET", `stimuli/${stimulus}`, null, { blob: true })));
  }
  return loaded.get(stimulus);
}

async function preload(stimuli, status) {
  const waiting = [...stimuli];
  const bar = h("progress", { max: stimuli.length, value: 0, ariaLabel: say("loading") });
  if (stimuli.length) status.append(h("p.muted", say("loading")), bar);
  const work = async () => {
    while (waiting.length) await load(waiting.shift()).then(() => (bar.value += 1));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  status.replaceChildren();
}

async function countDown(seconds, display) {
  const end = performance.now() + 1000 * seconds;
  for (let left; (left = Math.ceil((end - performance.now()) / 1000)) > 0; await sleep(200)) {
    display.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  }
  display.textContent = say("rest_over");
}

export const opensPart = (step) => step.opens_block;

/** Show the page before a block. The promise says when the participant may go on. */
export function introduce(step) {
  const status = h("div");
  const part = step.block ? say("block", { block: step.block, blocks: study.blocks }) : say("practice");
  const count = step.left_in_block;
  const ready = [preload(step.preload ?? [], status)];
  if (step.rest_s !== undefined) {
    const timer = h("p.timer");
    ready.push(countDown(step.rest_s, timer));
    show("rest", say("rest"), h("p", say(naming ? "rest_how_naming" : "rest_how", { part, count })), timer, status);
  } else {
    const hows = new Map(study.prompts.map(({ kind }, at) => [kind, prompts[at].how]));
    const left = naming ? "tip_left_to_name" : step.block ? "tip_left_in_block" : "tip_left_in_practice";
    const first = prompts.length > 1 ? say("tip_scales", { count: prompts.length }) : prompts[0].meaning;
    const tips = [first, ...hows.values(), say(left, { count })].map((tip) => tip && h("li", tip));
    const over = step.block === 1 && step.opens_block && study.practice > 0;
    const text = over ? say(naming ? "practice_over_naming" : "practice_over") : study.instruction;
    show("instruction", step.block && study.blocks === 1 ? say("what_to_do") : part, h("div.lead", paragraphs(text)), h("ul.tips", tips), status);
  }
  return Promise.all(ready);
}

function pose(word, number) {
  for (const one of prompts) one.pose(word);
  if (check) check.pose(word, say("attention_check", { number }));
}

/** The pixels, across and down, that the prompts leave for the stimulus. */
function room() {
  if (!keep_stimulus) return [innerWidth - 2 * GAP_PX, innerHeight - 2 * GAP_PX];
  // On a low screen, such as a phone on its side, the prompts stand beside the stimulus.
  const beside = stage.classList.toggle("beside", innerHeight < 520 && innerWidth > innerHeight);
  const hidden = stage.hidden;
  stage.hidden = false;
  pose(study.longest_word, 1);
  const { offsetWidth, offsetHeight } = scale;
  stage.hidden = hidden;
  stage.style.setProperty("--prompt", `${(beside ? offsetWidth : offsetHeight) + 2 * GAP_PX}px`);
  return beside
    ? [innerWidth - offsetWidth - 3 * GAP_PX, innerHeight - 2 * GAP_PX]
    : [innerWidth - 2 * GAP_PX, innerHeight - offsetHeight - 3 * GAP_PX];
}

export const prepare = () => setStage(study.display.size_mm, room);

function turnTo(shown) {
  for (const element of scale.children) element.classList.toggle("shown", element === shown?.element);
  scale.scrollTop = 0;
}

/** The responses to the prompts, of which the first has been on the screen since `onset`. */
async function ask(asked, onset) {
  const responses = [];
  for (const one of asked) {
    if (responses.length) {
      turnTo(null);
      await sleep(BETWEEN_MS);
      onset = await new Promise(requestAnimationFrame);
      turnTo(one);
    }
    const listening = new AbortController();
    // The stimulus has had its time, so a look at another tab need not bring it back.
    const response = timeline.unlessDisturbed(one.respond(onset, listening.signal), "hidden");
    responses.push(await response.finally(() => listening.abort()));
  }
  return responses;
}

export async function present(step) {
  const fetching = step.color ? null : load(step.stimulus);
  await timeline.unlessDisturbed(Promise.resolve(fetching));
  await timeline.enter("cross", cross_ms);
  cue.textContent = step.cue ?? "";
  pose(step.word, step.check);
  turnTo(prompts[0]);
  document.activeElement.blur();
  picture.style.background = step.color ?? "";
  if (fetching) {
    image.src = await fetching;
    picture.replaceChildren(image);
    await timeline.unlessDisturbed(image.decode());
  }
  await timeline.enter("cue", step.cue ? cue_ms : 0);
  await timeline.enter("picture", picture_ms);
  const [first, ...more] = await ask(step.check ? [...prompts, check] : prompts, await timeline.enter("scale"));
  URL.revokeObjectURL(loaded.get(step.stimulus));
  loaded.delete(step.stimulus);
  await timeline.windDown(blank_ms ? ["blank", blank_ms] : ["idle"]);
  return { ...first, more: more.map(({ rating, response_ms }) => ({ rating, response_ms })) };
}
