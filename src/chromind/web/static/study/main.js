// One participant's way through the study, from consent to thanks.

import { byId, h } from "../dom.js";
import { synchronize } from "./clock.js";
import { show } from "./pages.js";
import { enter, thank, withdraw } from "./run.js";
import { Refusal, inform } from "./server.js";
import { forgetRun, memory, study } from "./study.js";
import { timeline } from "./timeline.js";
import { conclusion, takePart } from "./trials.js";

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
  await timeline.marked();
  byId("progress").value = 1;
  await thank(state, await conclusion(), returning);
}

main().catch((error) => {
  const refused = error instanceof Refusal;
  const said = refused ? error.message : "Everything that you have done is saved. Reload the page to go on.";
  show("refused", refused ? "Sorry" : "Something went wrong", h("p", said));
  if (!refused) throw error;
});
