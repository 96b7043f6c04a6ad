// The Naming page: run a population, play its history, and compare it with people.

import { byId, h, sleep } from "../dom.js";
import { CategoryMap, legend } from "./category_map.js";
import { currentColors } from "./palettes.js";
import { call, download, runJob } from "./server.js";
import { Meter, counted, fill, newSeed, onSubmit, percent, reportingTo, stillness, svg } from "./widgets.js";

const TRENDS = {
  categories: ["Categories", (value) => String(+value.toFixed(1))],
  communicative_success: ["Games understood", percent],
  success: ["Games won", percent],
  agreement: ["Agreement", (value) => value.toFixed(2)],
};
const form = byId("population"), moment = byId("moment"), attempt = reportingTo("naming-problem");
const meter = new Meter(byId("naming-meter"));
let run, map, playing;

function showOptions() {
  const { model, stimuli } = form.elements, facts = [model.value, stimuli.value === "ring" ? "ring" : "spread"];
  for (const part of form.querySelectorAll("[data-only]")) part.hidden = !part.dataset.only.split(" ").every((fact) => facts.includes(fact));
}

async function showWorld() {
  const stimuli = form.elements.stimuli.value;
  if (run || stimuli === "pictures") return;
  const world = await call(`naming/world/${stimuli}`);
  if (!run) fill("map", new CategoryMap(world, "The colours of the world, before any has a name").element);
}

async function evolve() {
  const { model, stimuli, graph, favor, agents, context, k_chips, k_lab, deutan_percent, seed } = Object.fromEntries(new FormData(form));
  const population = {
    model, stimuli, graph, favor, agents: +agents, context: +context, k_sim: +(stimuli === "ring" ? k_chips : k_lab),
    deutan_percent: +deutan_percent, seed: seed ? +seed : newSeed(), palette: currentColors(),
  };
  const { top } = byId("naming-stage").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("naming-stage").scrollIntoView();
  const { result } = await meter.during("Setting up", () => runJob("naming/run", population, meter));
  if (!result) return;
  run = result;
  map = new CategoryMap(run.world, "A map of the population's colour categories");
  fill("map", map.element);
  fill("naming-badge", `Simulated · ${population.agents} agents · seed ${population.seed}`);
  fill("terms", legend(run.vocabulary, map), named(run.vocabulary));
  for (const id of ["naming-badge", "naming-download", "player"]) byId(id).hidden = false;
  byId("naming-intro").hidden = byId("outcome").hidden = true;
  moment.max = run.frames.length;
  showMoment(stillness.matches ? run.frames.length : 0);
  setPlaying(!stillness.matches);
  await compare(population.palette);
}

async function compare(palette) {
  fill("nearest", h("p.muted", "Comparing…"));
  const compared = run, result = await call(`naming/${run.id}/nearest`, { palette });
  if (run !== compared) return;
  if (!result) {
    return fill("nearest",
      h("p", "This needs the World Color Survey, in which speakers of 110 languages named colours."),
      h("p.muted", "To download it once, run ", h("code", "chromind naming score wcs"), " in a terminal. If you have a copy, start the lab with ", h("code", "--data FOLDER"), "."),
      h("button", { type: "button", onclick: () => attempt(() => compare(palette)) }, "Look for it again"));
  }
  const theirs = new CategoryMap(run.world, `A map of the colour terms of ${result.language}`).paint({ ...result, terms: [] });
  fill("nearest",
    h("p.score", h("b", result.language), h("span.muted", `Distance ${result.gnid.toFixed(2)}, where 0 is the same and 1 unrelated (gNID)`)),
    theirs.element, legend(result, theirs), named(result),
    h("p.muted.credit", "From the World Color Survey, kept by Cook, Kay and Regier."));
}

/** The palette of the Palettes page, in a vocabulary's words. A ring has no word for dark or pale. */
const named = ({ palette }) => palette.length > 0 && run.world.layout !== "ring" && h("div.named",
  h("h3", "Your palette in these words"),
  h("ul", palette.map(({ hex, term }) => h("li", h("i", { style: `background: ${hex}`, title: hex }), term))));

function showMoment(index) {
  const isLast = index === run.frames.length, { games } = run.history[index];
  moment.value = index;
  if (isLast) byId("outcome").hidden = false;
  moment.ariaValueText = `After ${counted(games, "game")}`;
  map.paint(isLast ? run.vocabulary : index ? run.frames[index] : undefined);
  fill("games", counted(games, "game"));
  fill("naming-title", isLast ? `A language of ${counted(run.vocabulary.terms.length, "colour word")}` : index ? "Categories are forming" : "A world without words");
  fill("trends", Object.keys(TRENDS).filter((name) => name in run.history[0]).map((name) => trend(name, index)));
}

function trend(name, index) {
  const [label, format] = TRENDS[name], values = run.history.map((row) => row[name]), top = Math.max(1, ...values);
  const line = (count) => values.slice(0, count).flatMap((value, at) => (value === null ? [] : `${(100 * at) / run.frames.length},${30 - (30 * value) / top}`)).join(" ");
  const perAgent = name === "categories" && "communicative_success" in run.history[0];
  return h("div", h("span.muted", perAgent ? "Categories per agent" : label), h("b", values[index] === null ? "–" : format(values[index])),
    svg("svg", { viewBox: "0 -1 100 32", preserveAspectRatio: "none", "aria-hidden": true },
      svg("polyline", { points: line(values.length), class: "whole" }), svg("polyline", { points: line(index + 1) })));
}

async function setPlaying(on) {
  const mine = (playing = on && {});
  byId("play").ariaLabel = on ? "Pause" : "Play";
  if (!on) return;
  if (+moment.value === run.frames.length) showMoment(0);
  while (+moment.value < run.frames.length) {
    await sleep(60 + 500 / (1 + moment.value / 2)); // most happens early
    if (playing !== mine) return;
    showMoment(+moment.value + 1);
  }
  setPlaying(false);
}

function tryOut(settings) {
  form.reset();
  for (const [name, value] of settings) form.elements[name].value = value;
  for (const slider of form.querySelectorAll(".slider input")) slider.dispatchEvent(new Event("input", { bubbles: true }));
  showOptions();
  attempt(evolve);
}

export function start() {
  onSubmit(form, () => attempt(evolve));
  form.onchange = showOptions;
  form.elements.stimuli.onchange = () => attempt(showWorld);
  for (const trial of byId("trials").querySelectorAll("button")) trial.onclick = () => tryOut(new URLSearchParams(trial.value));
  byId("play").onclick = () => setPlaying(!playing);
  moment.oninput = () => {
    setPlaying(false);
    showMoment(+moment.value);
  };
  byId("naming-download").onclick = () => attempt(() => download(`naming/${run.id}/vocabulary.csv`));
  attempt(showWorld);
}
