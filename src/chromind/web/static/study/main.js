// One participant's way through the study, from consent to thanks.

import { byId } from "../dom.js";
import { synchronize } from "./clock.js";
import { enter, explain, thank } from "./run.js";
import { inform } from "./server.js";
import { study } from "./study.js";
import { timeline } from "./timeline.js";
import { conclusion, takePart } from "./trials.js";

async function main() {
  let state = await enter();
  const returning = !state.step;
  byId("progress").hidden = false;
  if (state.step) {
    await synchronize(3);
    timeline.trial = state.step.number;
    timeline.note("loaded");
    // This keeps the equipment for this participant, and follows the drift between the clocks.
    const beat = study.lab && setInterval(() => (inform("GET", "equipment"), synchronize(2, { quiet: true })), 4000);
    state = await takePart(state).finally(() => clearInterval(beat));
  }
  await timeline.marked();
  byId("progress").value = 1;
  await thank(state, await conclusion(), returning);
}

main().catch(explain);
