// The human language that is nearest to a run's, and the way to get the survey.

import { byId, h } from "../dom.js";
import { CategoryMap, legend, named } from "./category_map.js";
import { Problem, call } from "./server.js";
import { fill } from "./widgets.js";

let latest;

export async function showNearest(run, palette, { downloading = false } = {}) {
  latest = run;
  const show = (...parts) => latest === run && fill("nearest", ...parts);
  const downloader = (text) => h("button", { type: "button", onclick: () => showNearest(run, palette, { downloading: true }) }, text);
  if (downloading) byId("nearest").focus();
  show(h("p.muted", downloading ? "Getting the survey…" : "Comparing…"));
  try {
    if (downloading) await call("naming/survey", {});
    const found = await call(`naming/${run.id}/nearest`, { palette });
    show(found ? language(found, run.world) : [
      h("p", "This needs the World Color Survey, in which speakers of 110 languages named colours."),
      downloader("Download the survey"),
      h("p.muted.credit", "It comes once from its archive at Berkeley, and is kept on this computer."),
    ]);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    show(h("p.problem", { role: "alert" }, error.message), downloading && downloader("Try again"));
  }
}

function language(found, world) {
  const map = new CategoryMap(world, `A map of the colour terms of ${found.language}`).paint({ ...found, terms: [] });
  return [
    h("p.score", h("b", found.language), h("span.muted", `Distance ${found.gnid.toFixed(2)}, where 0 is the same and 1 unrelated (gNID). A real language is ${found.languages_gnid.toFixed(2)} from its own nearest, on average.`)),
    map.element, legend(found, map), named(found.palette, world),
    h("p.muted.credit", "From the World Color Survey, kept by Cook, Kay and Regier."),
  ];
}
