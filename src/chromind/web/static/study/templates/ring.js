// A ring of designs: cross, screen, mask.

import { h } from "../../dom.js";
import { keys, paragraphs, show, touchOnly } from "../pages.js";
import { trackPointer } from "./pointer.js";
import { placeOf, pressed, steerByArrows } from "./response.js";
import { setStage } from "../screen.js";
import { request } from "../server.js";
import { phrase, say, study } from "../study.js";
import { stage, timeline } from "../timeline.js";

const { cross_ms, screen_ms, mask_ms } = study.timing;
const MASK_BLOCK_MM = 2.5;
const count = study.centers_mm.length;

const images = study.centers_mm.map(() => h("img", { alt: "", draggable: false }));
const areas = study.centers_mm.map(([x, y], place) => {
  const label = h("span.key", "1234567890-="[place]);
  const area = h("button.area", { ariaLabel: say("design", { number: place + 1 }) }, images[place], label);
  area.style.setProperty("--x", x);
  area.style.setProperty("--y", y);
  return area;
});
const ring = h("div", { id: "screen" }, areas);
const mask = h("canvas", { id: "mask" });
ring.style.setProperty("--svg", study.svg_mm);
ring.classList.toggle(study.view, study.dwell === "pointer");
ring.classList.toggle("choice", study.choice);
stage.classList.toggle("no-pointer", study.dwell === "gaze" && !study.choice);
stage.append(ring, mask);
// Numbers beside the designs would draw the eye, so only people who use keys get them.
addEventListener("keydown", (event) => {
  const responds = (placeOf(event) >= 0 || event.key?.startsWith("Arrow")) && !(event.ctrlKey || event.metaKey);
  if (responds && !stage.hidden && (study.choice || study.dwell === "pointer")) ring.classList.add("keyed");
});

const svgAddress = (svg) => `data:image/svg+xml,${encodeURIComponent(svg)}`;

export const opensPart = (step) => step.screen === 1;

export function introduce(step) {
  const last = Math.min(count, 9);
  const tips = [];
  if (study.dwell === "gaze") tips.push(say("tip_gaze"));
  if (study.dwell === "pointer") {
    tips.push(`${say(`designs_${study.view}`)} ${say(touchOnly() ? "tip_finger" : "tip_pointer")}`);
    if (!touchOnly()) tips.push(say("tip_arrows"));
  }
  if (!study.choice) tips.push(say("tip_timed", { seconds: screen_ms / 1000 }));
  else tips.push(touchOnly() ? say("tip_tap_choice") : phrase("tip_click_choice", keys(last)));
  show(
    "instruction",
    study.runs > 1 ? say("round", { round: step.run, rounds: study.runs }) : say("what_to_do"),
    h("div.lead", paragraphs(step.instruction)),
    h("ul.tips", tips.map((tip) => h("li", tip))),
  );
}

export async function prepare() {
  const mm = await setStage(study.extent_mm, () => [innerWidth - 8, innerHeight - 8]);
  const block = Math.max(MASK_BLOCK_MM * mm, 2);
  [mask.width, mask.height] = [Math.ceil(innerWidth / block), Math.ceil(innerHeight / block)];
  mask.style.width = `${mask.width * block}px`;
}

const maskColors = study.mask_colors.map((hex) => [...hex.match(/\w\w/g).map((pair) => parseInt(pair, 16)), 255]);

function drawMask() {
  const noise = new ImageData(mask.width, mask.height);
  for (let at = 0; at < noise.data.length; at += 4) {
    noise.data.set(maskColors[Math.floor(Math.random() * maskColors.length)], at);
  }
  mask.getContext("2d").putImageData(noise, 0, 0);
}

export async function present(step, signal) {
  // Usually the cross is up already: it covers the wait for this screen.
  if (timeline.phaseName !== "cross") await timeline.enter("cross", cross_ms);
  ring.style.setProperty("--area", step.area_mm);
  areas.forEach((area) => area.classList.remove("seen"));
  document.activeElement.blur();
  if (mask_ms) drawMask();
  images.forEach((image, place) => (image.src = svgAddress(step.designs[place])));
  await timeline.unlessDisturbed(Promise.all(images.map((image) => image.decode())));
  const boxes = areas.map((area) => area.getBoundingClientRect());

  const onset = await timeline.enter("screen", study.choice ? null : screen_ms);
  steerByArrows(areas, signal);
  const stop = study.dwell === "pointer" && trackPointer(areas, boxes, onset, signal, !study.choice);
  const next = step.screen < study.screens && cross_ms ? ["cross", cross_ms] : ["idle"];
  const after = mask_ms ? [["mask", mask_ms], next] : [next];
  let answer = {};
  if (study.choice) {
    const { place, ...response } = await timeline.unlessDisturbed(pressed(areas, onset, signal));
    answer = { ...(stop && stop(onset + response.response_ms)), ...response, choice: place };
  } else {
    const end = await timeline.enter(...after.shift());
    if (stop) answer = stop(end);
  }
  await timeline.windDown(...after);
  return answer;
}

export async function conclusion() {
  if (!study.favorite) return null;
  const { favorite } = await request("GET", "ending");
  const image = h("img.favorite", { src: svgAddress(favorite), alt: say("favorite_design") });
  image.style.background = study.display.background;
  return { heading: say("favorite"), content: [image, h("p", say("favorite_note"))] };
}
