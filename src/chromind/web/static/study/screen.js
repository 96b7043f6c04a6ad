// The participant's screen: its pixels in millimetres, its distance, and changes to either.

import { h, nextEvent, sleep } from "../dom.js";
import { either, proceed, show, touchOnly } from "./pages.js";
import { computer, memory, say, study } from "./study.js";
import { stage, timeline } from "./timeline.js";

const CARD_MM = [85.6, 53.98];
const USUAL_PX_PER_MM = 96 / 25.4;
const SLOWEST_FRAME_MS = 90;

const needsFullScreen = study.dwell === "gaze"; // a tracker knows the screen, not the window

// It changes with the browser's zoom, and on moving to another screen.
const signature = () => [devicePixelRatio.toFixed(3), ...[screen.width, screen.height].sort()].join();
const pinched = () => (visualViewport?.scale ?? 1) > 1.01;

/** The geometry of the trials under way, as it is stored with each. */
export let view = null;
let viewSignature = null;
let toldSlow = false;

/** Calibrate, unless that was done at this zoom and on this screen. */
export async function calibrate() {
  const known = memory.get("calibration");
  if (known?.signature === signature() || !study.screen.calibrate) return false;
  const { px_per_mm, calibrated } = await measureCard(Boolean(known));
  const measuredAt = signature();
  const distance_cm = known?.distance_cm ?? (await askDistance());
  const calibration = { px_per_mm, calibrated, distance_cm, signature: measuredAt };
  memory.set("calibration", calibration);
  if (calibrated) computer.set("calibration", calibration);
  return true;
}

async function measureCard(again) {
  const earlier = computer.get("calibration");
  const guess = earlier?.signature === signature() ? earlier.px_per_mm : touchOnly() ? 5.4 : USUAL_PX_PER_MM;
  const card = h("div.bank-card", h("span.chip"));
  const slider = h("input", { type: "range", min: 1.2, max: 12, step: 0.01, ariaLabel: say("card_size") });
  const resize = (value) => {
    slider.value = value;
    card.style.setProperty("--long", `${CARD_MM[0] * slider.value}px`);
    card.style.setProperty("--short", `${CARD_MM[1] * slider.value}px`);
  };
  const nudge = (sign, label, by) => h("button", { ariaLabel: label, onclick: () => resize(+slider.value + by) }, sign);
  slider.oninput = () => resize(slider.value);
  resize(guess);
  show(
    "card",
    say("match_card"),
    again && h("p.notice", say("card_again")),
    h("p", say("card_how")),
    h("div.sizer", nudge("−", say("smaller"), -0.02), slider, nudge("+", say("larger"), 0.02)),
    h("div.card-room", card),
  );
  const calibrated = await either(say("card_matches"), say("no_card"));
  return { px_per_mm: calibrated ? +slider.value : guess, calibrated };
}

async function askDistance() {
  const asked = study.display.distance_cm;
  const value = touchOnly() && !study.lab ? 30 : asked;
  // Beyond these it is a slip, such as millimetres, which would be taken for the size of every stimulus.
  const [least, most] = [Math.min(15, asked), Math.max(120, Math.ceil(2 * asked))];
  const field = h("input", { type: "number", min: least, max: most, step: "any", required: true, value });
  field.oninvalid = () => field.setCustomValidity(say("distance_range", { least, most }));
  field.oninput = () => field.setCustomValidity("");
  const form = h("form", h("label.distance", field, say("centimeters")), h("div.actions", h("button.primary", say("continue"))));
  const hint = say(touchOnly() ? "distance_hint_phone" : "distance_hint", { cm: Math.round(asked) });
  show("distance", say("distance_question"), h("p", hint), form);
  (await nextEvent(form, "submit")).preventDefault();
  return field.valueAsNumber;
}

/** Go to full screen. Browsers allow that only in answer to a click or a key. */
async function fillScreen() {
  if (document.fullscreenElement || !(study.screen.full_screen || needsFullScreen)) return;
  try {
    await document.documentElement.requestFullscreen({ navigationUI: "hide" });
  } catch {
    return; // an iPhone has none; the data say so
  }
  // Some systems grow the window slowly, which is not the participant's resizing.
  const resized = () => nextEvent(window, "resize").then(() => true);
  while (await Promise.race([resized(), sleep(500)]));
}

/**
 * Set the stage up for trials. `room()` gives the pixels that there are for the stimuli, across and
 * down, and `extentMm` what they need. The style sheet's --mm is then one of the study's millimetres.
 */
export async function setStage(extentMm, room) {
  for (;;) {
    await fillScreen();
    const { px_per_mm, distance_cm, calibrated } = (study.screen.calibrate && memory.get("calibration")) || {
      px_per_mm: USUAL_PX_PER_MM,
      distance_cm: study.display.distance_cm,
      calibrated: false,
    };
    const mm = (px_per_mm * distance_cm) / study.display.distance_cm;
    const scale = Math.min(1, Math.max(Math.min(...room()), 60) / (extentMm * mm));
    const obstacle = obstacleAt(scale);
    if (obstacle) await report(...obstacle);
    if ((await calibrate()) || obstacle) continue;
    stage.style.setProperty("--mm", `${mm * scale}px`);
    const full_screen = Boolean(document.fullscreenElement);
    view = { width_px: innerWidth, height_px: innerHeight, px_per_mm, distance_cm, calibrated };
    Object.assign(view, { scale, full_screen, pixel_ratio: devicePixelRatio });
    viewSignature = signature();
    await timeline.open();
    view.frame_ms = timeline.frameMs;
    if (view.frame_ms <= SLOWEST_FRAME_MS || toldSlow) return mm * scale;
    toldSlow = true; // if it stays slow, the data and the report say so
    await report(say("slow_screen"), h("p", say("slow_screen_how", { rate: Math.round(1000 / view.frame_ms) })));
  }
}

function report(...obstacle) {
  show("obstacle", ...obstacle);
  return proceed(say("try_again"));
}

function obstacleAt(scale) {
  if (pinched()) return [say("zoom_out"), h("p", say("zoom_out_how"))];
  if (needsFullScreen && !document.fullscreenElement) {
    return [say("full_screen"), h("p", say("full_screen_why"))];
  }
  if (scale === 1 || study.screen.shrink_to_fit) return null;
  const again = h("button.link", say("measure_again"));
  again.onclick = () => (memory.set("calibration", null), location.reload());
  return [say("small_screen"), h("p", say("small_screen_how")), again];
}

// On some phones, the keyboard for typing a name takes its room from the window.
const keyboardMayShow = () => touchOnly() && stage.querySelector("[type=text]");

function watch() {
  if (!view) return;
  if (signature() !== viewSignature || pinched()) timeline.disturb("zoomed");
  else if (view.full_screen && !document.fullscreenElement) timeline.disturb("left_full_screen");
  else if (innerWidth !== view.width_px || (innerHeight !== view.height_px && !keyboardMayShow())) timeline.disturb("resized");
}

addEventListener("resize", watch);
visualViewport?.addEventListener("resize", watch);
document.addEventListener("fullscreenchange", watch);
setInterval(watch, 250); // moving to a screen of another density fires no event

// The stage's own marks are dark on a light background, and light on a dark one.
const [red, green, blue] = study.display.background.match(/\w\w/g).map((pair) => parseInt(pair, 16));
stage.classList.toggle("dark", 0.3 * red + 0.59 * green + 0.11 * blue < 150);
stage.style.setProperty("--background", study.display.background);
