// The participant's screen: its pixels in millimetres, its distance, and changes to either.

import { h, nextEvent, sleep } from "../dom.js";
import { proceed, show, touchOnly } from "./pages.js";
import { computer, memory, study } from "./study.js";
import { stage, timeline } from "./timeline.js";

const CARD_MM = [85.6, 53.98];
const USUAL_PX_PER_MM = 96 / 25.4;

const needsFullScreen = study.dwell === "gaze"; // a tracker knows the screen, not the window

// It changes with the browser's zoom, and on moving to another screen.
const signature = () => [devicePixelRatio.toFixed(3), ...[screen.width, screen.height].sort()].join();
const pinched = () => (visualViewport?.scale ?? 1) > 1.01;

/** The geometry of the trials under way, as it is stored with each. */
export let view = null;
let viewSignature = null;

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
  const upright = innerWidth < 640;
  const [width, height] = upright ? [...CARD_MM].reverse() : CARD_MM;
  const card = h("div.bank-card", h("span.chip"));
  card.classList.toggle("upright", upright);
  const slider = h("input", { type: "range", min: 1.2, max: 12, step: 0.01, ariaLabel: "Size of the card" });
  const resize = (value) => {
    slider.value = value;
    card.style.width = `${width * slider.value}px`;
    card.style.height = `${height * slider.value}px`;
  };
  const nudge = (sign, label, by) => h("button", { ariaLabel: label, onclick: () => resize(+slider.value + by) }, sign);
  slider.oninput = () => resize(slider.value);
  resize(guess);
  show(
    "card",
    "Match the card",
    again && h("p.notice", "The zoom or the screen has changed, so please measure once more."),
    h("p", "Hold a bank card against the screen, and make the picture just as wide. Any card of that size will do."),
    h("div.sizer", nudge("−", "Smaller", -0.02), slider, nudge("+", "Larger", 0.02)),
    h("div.card-room", card),
  );
  const none = h("button", "I have no card");
  const matched = proceed("It matches", null, none).then(() => true);
  const calibrated = await Promise.race([matched, nextEvent(none, "click").then(() => false)]);
  return { px_per_mm: calibrated ? +slider.value : guess, calibrated };
}

async function askDistance() {
  const asked = study.display.distance_cm;
  const value = touchOnly() && !study.lab ? 30 : asked;
  const field = h("input", { type: "number", min: 10, max: 1000, step: "any", required: true, value });
  const form = h("form", h("label.distance", field, "centimetres"), h("div.actions", h("button.primary", "Continue")));
  const hint = touchOnly()
    ? "A phone is usually held at about 30 cm."
    : `About ${Math.round(asked)} cm is best. An arm's length is about 60 cm, and a sheet of A4 is 30 cm long.`;
  show("distance", "How far are your eyes from the screen?", h("p", `${hint} Please keep that distance.`), form);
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
    if (obstacle) {
      show("obstacle", ...obstacle);
      await proceed("Try again");
    }
    if ((await calibrate()) || obstacle) continue;
    stage.style.setProperty("--mm", `${mm * scale}px`);
    const full_screen = Boolean(document.fullscreenElement);
    view = { width_px: innerWidth, height_px: innerHeight, px_per_mm, distance_cm, calibrated };
    Object.assign(view, { scale, full_screen, pixel_ratio: devicePixelRatio });
    viewSignature = signature();
    await timeline.open();
    view.frame_ms = timeline.frameMs;
    return mm * scale;
  }
}

function obstacleAt(scale) {
  if (pinched()) return ["Please zoom out", h("p", "The page is magnified. Pinch to zoom all the way out.")];
  if (needsFullScreen && !document.fullscreenElement) {
    return ["Full screen is needed", h("p", "The eye tracker only works with the study in full screen.")];
  }
  if (scale === 1 || study.screen.shrink_to_fit) return null;
  const again = h("button.link", "Measure the screen and the distance again");
  again.onclick = () => (memory.set("calibration", null), location.reload());
  return ["This screen is too small", h("p", "Please use a larger window or screen, or sit closer."), again];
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
