// Rating a picture or a patch: cross, cue, stimulus, scale, blank.

import { h, sleep } from "../../dom.js";
import { keys, paragraphs, show, touchOnly } from "../pages.js";
import { pressed, steerByArrows } from "./response.js";
import { setStage } from "../screen.js";
import { request } from "../server.js";
import { phrase, say, study } from "../study.js";
import { stage, timeline } from "../timeline.js";

const { cross_ms, cue_ms, picture_ms, blank_ms } = study.timing;
const { points, question, low, high, keep_stimulus } = study.scale;
const SCALE_PX = 158; // below the stimulus, which stays where the cross was
const AT_ONCE = 4;

const cue = h("p", { id: "cue" });
const image = h("img", { alt: "", draggable: false });
const picture = h("div", { id: "picture" });
const asking = h("p.question");
const buttons = Array.from({ length: points }, (_, index) => h("button", String(index + 1)));
const ends = h("div.ends", h("span", low), h("span", high));
const scale = h("div", { id: "scale" }, asking, h("div.points", buttons), ends);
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
    show("rest", say("rest"), h("p", say("rest_how", { part, count })), timer, status);
  } else {
    const tips = [
      h("li", say("tip_scale", { low, points, high })),
      h("li", touchOnly() ? say("tip_tap_number") : phrase("tip_click_number", keys(points))),
      h("li", say(step.block ? "tip_left_in_block" : "tip_left_in_practice", { count })),
    ];
    const over = step.block === 1 && step.opens_block && study.practice > 0;
    const text = over ? say("practice_over") : study.instruction;
    show("instruction", step.block && study.blocks === 1 ? say("what_to_do") : part, h("div.lead", paragraphs(text)), h("ul.tips", tips), status);
  }
  return Promise.all(ready);
}

export async function prepare() {
  // On a low screen, such as a phone on its side, the scale stands beside the stimulus.
  const beside = () => keep_stimulus && innerHeight < 520 && innerWidth > innerHeight;
  const room = () =>
    beside() ? [innerWidth - 2 * 290, innerHeight - 24] : [innerWidth - 24, innerHeight - (keep_stimulus ? 2 * SCALE_PX : 24)];
  await setStage(study.display.size_mm, room);
  stage.classList.toggle("beside", beside());
}

export async function present(step, signal) {
  const fetching = step.color ? null : load(step.stimulus);
  await timeline.unlessDisturbed(Promise.resolve(fetching));
  await timeline.enter("cross", cross_ms);
  cue.textContent = step.cue ?? "";
  asking.replaceChildren(...question.split("{word}").flatMap((text, at) => (at ? [h("strong", step.word), text] : [text])));
  document.activeElement.blur();
  picture.style.background = step.color ?? "";
  if (fetching) {
    image.src = await fetching;
    picture.replaceChildren(image);
    await timeline.unlessDisturbed(image.decode());
  }
  await timeline.enter("cue", step.cue ? cue_ms : 0);
  await timeline.enter("picture", picture_ms);
  const onset = await timeline.enter("scale");
  steerByArrows(buttons, signal);

  // The stimulus has had its time, so a look at another tab need not bring it back.
  const { place, ...response } = await timeline.unlessDisturbed(pressed(buttons, onset, signal), "hidden");
  URL.revokeObjectURL(loaded.get(step.stimulus));
  loaded.delete(step.stimulus);
  await timeline.windDown(blank_ms ? ["blank", blank_ms] : ["idle"]);
  return { ...response, rating: place + 1 };
}
