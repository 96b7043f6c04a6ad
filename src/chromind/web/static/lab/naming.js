// The Naming page: run a population, and watch it live or played back.

import { byId, h, sleep } from "../dom.js";
import { CategoryMap, legend, named } from "./category_map.js";
import { showNearest } from "./nearest.js";
import { currentColors } from "./palettes.js";
import { Problem, call, download, follow, startJob } from "./server.js";
import { Meter, counted, fill, newSeed, onSubmit, percent, recall, remember, reportingTo, stillness, svg } from "./widgets.js";

const TRENDS = {
  categories: ["Categories", (value) => String(+value.toFixed(1))],
  communicative_success: ["Games understood", percent],
  success: ["Games won", percent],
  agreement: ["Agreement", (value) => value.toFixed(2)],
};
const form = byId("population"), moment = byId("moment"), attempt = reportingTo("naming-problem");
const meter = new Meter(byId("naming-meter"));
let run; // {world, games, moments, map, live} and, once it has finished, {id, vocabulary}
let playing;

function showOptions() {
  const { model, stimuli } = form.elements, facts = [model.value, stimuli.value === "ring" ? "ring" : "spread"];
  for (const part of form.querySelectorAll("[data-only]")) part.hidden = !part.dataset.only.split(" ").every((fact) => facts.includes(fact));
  for (const slider of form.querySelectorAll(".slider")) {
    const value = slider.querySelector(".value");
    value.textContent = slider.control.value + value.dataset.unit;
  }
}

function setOptions(settings) {
  form.reset();
  for (const [name, value] of settings) form.elements[name].value = value;
  showOptions();
}

async function showWorld() {
  const { stimuli } = form.elements, asked = stimuli.value;
  if (run || asked === "pictures") return;
  const world = await call(`naming/world/${asked}`);
  if (!run && asked === stimuli.value) fill("map", new CategoryMap(world, "The colours of the world, before any has a name").element);
}

function evolve() {
  const settings = [...new FormData(form)];
  const { model, stimuli, graph, favor, agents, context, k_chips, k_lab, deutan_percent, seed } = Object.fromEntries(settings);
  const population = {
    model, stimuli, graph, favor, agents: +agents, context: +context, k_sim: +(stimuli === "ring" ? k_chips : k_lab),
    deutan_percent: +deutan_percent, seed: seed ? +seed : newSeed(), palette: currentColors(),
  };
  const { top } = byId("naming-stage").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("naming-stage").scrollIntoView();
  return attempt(() => meter.during("Setting up", async (signal) => {
    const job = await startJob("naming/run", population);
    remember("naming", { job, population, settings });
    if ((await watch(job, population, signal)) === "cancelled" && !signal.aborted) throw new Problem("Another tab stopped this run. The lab plays one at a time.");
  }));
}

/** Draw a run from its parts, as they come. */
async function watch(job, population, signal) {
  let mine;
  try {
    return await follow(job, signal, (state) => {
      meter.show(state);
      for (const part of state.parts) {
        if (part.world) mine = begin(part, population);
        else if (part.moment) mine.moments.push(part.moment);
        else finish(part, population);
      }
      if (!state.parts.length || !mine.moments.length) return;
      moment.max = mine.moments.length - 1;
      if (stillness.matches) showMoment(0);
      else if (!playing) setPlaying(true);
    });
  } finally {
    if (mine) mine.live = false;
    if (mine?.moments.length && mine === run) {
      byId("player").hidden = false;
      if (!playing || !run.id) seek(+moment.max);
    }
  }
}

function begin({ world, games }, { agents, seed }) {
  setPlaying(false);
  run = { world, games, moments: [], map: new CategoryMap(world, "A map of the population's colour categories"), live: true };
  moment.value = 0;
  fill("map", run.map.element);
  fill("naming-title", "A world without words");
  fill("naming-badge", `Simulated · ${agents} agents · seed ${seed}`);
  byId("naming-badge").hidden = false;
  for (const id of ["naming-intro", "naming-download", "player", "outcome"]) byId(id).hidden = true;
  return run;
}

function finish({ id, vocabulary }, { palette }) {
  Object.assign(run, { id, vocabulary });
  byId("naming-download").hidden = false;
  fill("terms", legend(vocabulary, run.map), named(vocabulary, run.world));
  showNearest(run, palette);
}

function showMoment(index) {
  const { games, measures } = run.moments[index], isLast = index === run.moments.length - 1, words = isLast && run.vocabulary;
  moment.value = index;
  moment.ariaValueText = `After ${counted(games, "game")}`;
  if (words) byId("outcome").hidden = false;
  run.map.paint(words || (index ? run.moments[index] : undefined));
  fill("games", counted(games, "game"));
  const unfinished = isLast && !run.live ? "Stopped before the end" : index ? "Categories are forming" : "A world without words";
  fill("naming-title", words ? `A language of ${counted(words.terms.length, "colour word")}` : unfinished);
  fill("trends", Object.keys(TRENDS).filter((name) => name in measures).map((name) => trend(name, index)));
}

function trend(name, index) {
  const { moments } = run, [label, format] = TRENDS[name], values = moments.map(({ measures }) => measures[name]), top = Math.max(1, ...values);
  const line = (count) => values.slice(0, count).flatMap((value, at) => (value === null ? [] : `${(100 * moments[at].games) / run.games},${30 - (30 * value) / top}`)).join(" ");
  const perAgent = name === "categories" && "communicative_success" in moments[0].measures;
  return h("div", h("span.muted", perAgent ? "Categories per agent" : label), h("b", values[index] === null ? "–" : format(values[index])),
    svg("svg", { viewBox: "0 -1 100 32", preserveAspectRatio: "none", "aria-hidden": true },
      svg("polyline", { points: line(values.length), class: "whole" }), svg("polyline", { points: line(index + 1) })));
}

/** Step through the moments no faster than the eye can follow, and wait for those still to come. */
async function setPlaying(on) {
  const mine = (playing = on && {});
  byId("play").ariaLabel = on ? "Pause" : "Play";
  if (!on) return;
  showMoment(moment.value === moment.max ? 0 : +moment.value);
  while (run.live || moment.value !== moment.max) {
    await sleep(60 + 500 / (1 + moment.value / 2)); // most happens early
    if (playing !== mine) return;
    if (moment.value !== moment.max) showMoment(+moment.value + 1);
  }
  seek(+moment.max);
}

function seek(index) {
  setPlaying(false);
  showMoment(index);
}

export function start() {
  onSubmit(form, evolve);
  form.oninput = showOptions;
  form.elements.stimuli.onchange = () => attempt(showWorld);
  for (const trial of byId("trials").querySelectorAll("button")) {
    trial.onclick = () => {
      setOptions(new URLSearchParams(trial.value));
      evolve();
    };
  }
  byId("play").onclick = () => setPlaying(!playing);
  moment.oninput = () => seek(+moment.value);
  byId("naming-download").onclick = () => attempt(() => download(`naming/${run.id}/vocabulary.csv`));

  const before = recall("naming");
  if (before) {
    setOptions(before.settings);
    attempt(() => meter.during("Setting up", (signal) => watch(before.job, before.population, signal)));
  }
  attempt(showWorld);
}
