// The eye tracker, as the participant meets it: waiting for it, and checking its accuracy.

import { h, sleep } from "../dom.js";
import { studyTime } from "./clock.js";
import { proceed, show } from "./pages.js";
import { view } from "./screen.js";
import { request } from "./server.js";
import { say, study } from "./study.js";
import { stage, timeline } from "./timeline.js";

const DOT_MS = 1300;

const dot = h("div", { id: "dot", hidden: true });
stage.append(dot);

/** Resolves when the tracker is sending samples. */
export async function trackerReady() {
  while (!(await request("GET", "equipment")).ready) await sleep(300);
}

/** Check the tracker until it passes. `prepare` sets the stage. */
export async function checkAccuracy(prepare) {
  let problem = null;
  do {
    const waiting = h("p.notice", { hidden: true }, say("tracker_awaited"));
    show(
      "accuracy",
      say(problem ? "check_failed" : "check"),
      problem && h("p.notice", say("check_failed_how", { problem })),
      h("p", say("check_how")),
      waiting,
    );
    const slow = setTimeout(() => (waiting.hidden = false), 500);
    await proceed(say("check_start"), trackerReady().then(() => (clearTimeout(slow), (waiting.hidden = true))));
    await prepare();
    ({ problem } = await request("POST", "accuracy", { dots: await showDots(), view }));
  } while (problem);
}

async function showDots() {
  const reach = Math.hypot(...study.centers_mm[0]) * parseFloat(stage.style.getPropertyValue("--mm"));
  const dots = [];
  try {
    for (const [across, down] of [[0, 0], [0, -1], [1, 0], [0, 1], [-1, 0]]) {
      const [x_px, y_px] = [innerWidth / 2 + across * reach, innerHeight / 2 + down * reach];
      const start_ms = studyTime(await timeline.unlessDisturbed(new Promise(requestAnimationFrame)));
      dot.hidden = false;
      dot.style.translate = `${x_px}px ${y_px}px`;
      await timeline.unlessDisturbed(sleep(DOT_MS));
      dots.push({ x_px, y_px, start_ms, end_ms: studyTime() });
    }
  } finally {
    dot.hidden = true;
  }
  return dots;
}
