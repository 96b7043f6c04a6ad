// The Naming page: run a population, and watch it live or played back.

import { byId, h, sleep } from "../dom.js";
import { CategoryMap, legend, named } from "./category_map.js";
import { KeptList } from "./kept.js";
import { recall, remember } from "./memory.js";
import { showNearest } from "./nearest.js";
import { currentColors } from "./palettes.js";
import { Problem, call, download, follow, startJob } from "./server.js";
import { Meter, capitalized, counted, fill, newSeed, onSubmit, percent, reportingTo, setValues, stillness, strip, svg, valuesOf } from "./widgets.js";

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

const stored = () => ({ settings: {}, run: "", ...recall("naming") });
const store = (changes) => remember("naming", { ...stored(), ...changes });

function setOptions(settings) {
  form.reset();
  setValues(form, settings);
  showOptions();
}

/** The controls' values for a population, and the population for the controls' values. */
const settingsOf = ({ k_sim, ...rest }) => ({ ...rest, [rest.stimuli === "ring" ? "k_chips" : "k_lab"]: k_sim });
const populationOf = ({ model, stimuli, graph, favor, agents, context, k_chips, k_lab, deutan_percent, seed }) => ({
  model, stimuli, graph, favor, agents: +agents, context: +context, k_sim: +(stimuli === "ring" ? k_chips : k_lab),
  deutan_percent: +deutan_percent, seed: seed ? +seed : newSeed(),
});

/** What made a run, in the controls' own words. */
function recipe({ model, stimuli, pictures, agents, context, k_sim, deutan_percent, graph, favor, seed }) {
  const label = (name, value) => [...form.elements[name].options].find((option) => option.value === value).text.toLowerCase();
  return [
    `${capitalized(model)}’s model`,
    stimuli === "pictures" ? `the colours of ${counted(pictures, "picture")}` : label("stimuli", stimuli),
    `${agents} agents`,
    model === "belpaeme" ? `${context} colours in each game` : `alike within ${k_sim} ${stimuli === "ring" ? "hues" : "ΔE"}`,
    deutan_percent && `${deutan_percent}% colour blind`,
    graph !== "complete" && `talk to ${label("graph", graph)}`,
    favor && `often see ${label("favor", favor)}`,
    `seed ${seed}`,
  ].filter(Boolean);
}

async function showWorld() {
  const { stimuli } = form.elements, asked = stimuli.value;
  if (run || asked === "pictures") return;
  const world = await call(`naming/world/${asked}`);
  if (!run && asked === stimuli.value) fill("map", new CategoryMap(world, "The colours of the world, before any has a name").element);
}

function scrollToStage() {
  const { top } = byId("naming-stage").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("naming-stage").scrollIntoView();
}

function evolve() {
  const population = populationOf(valuesOf(form));
  store({ settings: valuesOf(form) });
  scrollToStage();
  return attempt(() => meter.during("Setting up", async (signal) => {
    const job = await startJob("naming/run", population);
    if ((await watch(job, signal)) === "cancelled" && !signal.aborted) throw new Problem("Another tab stopped this run. The lab plays one at a time.");
  }));
}

/** Draw a run from its parts, as they come. The run before stays until the settings are accepted. */
async function watch(job, signal) {
  let mine;
  try {
    return await follow(job, signal, (state) => {
      if (signal !== meter.control.signal || (mine && mine !== run)) return; // another has taken its place
      meter.show(state);
      if (state.parts[0]?.world && stored().run !== job) store({ run: job });
      mine = take(state.parts, mine);
      if (mine) mine.job = job;
      if (!state.parts.length || !mine.moments.length) return;
      if (stillness.matches) showMoment(0);
      else if (!playing) setPlaying(true);
    });
  } finally {
    if (mine) end(mine);
    if (mine?.id) await runs.refresh();
  }
}

function take(parts, into) {
  for (const part of parts) {
    if (part.world) into = begin(part);
    else if (part.moment) into.moments.push(part.moment);
    else finish(part);
  }
  if (into) moment.max = Math.max(0, into.moments.length - 1);
  return into;
}

function end(ended) {
  ended.live = false;
  if (!ended.moments.length || ended !== run) return;
  byId("player").hidden = false;
  if (!playing || !run.id) seek(+moment.max);
}

function clear() {
  setPlaying(false);
  run = undefined;
  moment.value = 0;
  fill("naming-title", "A world without words");
  for (const id of ["recipe", "trends"]) fill(id);
  for (const id of ["naming-badge", "naming-download", "player", "outcome"]) byId(id).hidden = true;
  byId("naming-intro").hidden = false;
}

function begin({ world, games, population }) {
  clear();
  run = { world, games, moments: [], map: new CategoryMap(world, "A map of the population's colour categories"), live: true };
  fill("map", run.map.element);
  fill("recipe", recipe(population).join(" · "));
  byId("naming-badge").hidden = false;
  byId("naming-intro").hidden = true;
  return run;
}

function finish({ id, vocabulary }) {
  Object.assign(run, { id, vocabulary });
  byId("naming-download").hidden = false;
  fill("terms", legend(vocabulary, run.map));
  fill("named");
  namePalette();
}

/** The palette that the Palettes page has now, in this run's words and in the nearest language's. */
async function namePalette() {
  const mine = run, palette = currentColors();
  if (!mine?.id || String(mine.palette) === String(palette)) return;
  mine.palette = palette;
  showNearest(mine, palette);
  const names = await call(`naming/${mine.id}/names`, { palette }).catch(() => []); // `showNearest` says why
  if (mine === run) fill("named", named(names, mine.world));
}

/** Show the stored run: a kept one, or one that is under way, or else the last that was finished. */
async function showStored() {
  await runs.refresh();
  const { run: id } = stored();
  if (id && id === (run?.live ? run.job : run?.id)) return;
  if (id && !runs.records.some((record) => record.id === id)) {
    const before = run;
    await meter.during("Setting up", (signal) => watch(id, signal));
    if (run !== before) return;
  }
  const record = runs.records.find((each) => each.id === id) ?? runs.records[0];
  if (record) return end(take(await call(`naming/${record.id}/parts`)));
  clear();
  await showWorld();
}

const runs = new KeptList("runs", {
  attempt,
  look: ({ colors, population }) => [strip(colors), [counted(colors.length, "word"), ...recipe(population).slice(1, -1)].join(" · ")],
  open({ id, population }) {
    meter.cancel();
    store({ run: id, settings: settingsOf(population) });
    scrollToStage();
    restore();
  },
  onDelete: ({ id }) => id === run?.id && store({ run: "" }).then(showStored),
});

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

export function enter() {
  namePalette();
  runs.refresh().catch(() => {}); // the next click will say why
}

export function restore() {
  setOptions(stored().settings);
  attempt(showStored);
}

export function start() {
  onSubmit(form, evolve);
  form.oninput = showOptions;
  form.onchange = () => store({ settings: valuesOf(form) });
  form.elements.stimuli.onchange = () => attempt(showWorld);
  for (const trial of byId("trials").querySelectorAll("button")) {
    trial.onclick = () => {
      setOptions({ seed: form.elements.seed.value, ...Object.fromEntries(new URLSearchParams(trial.value)) });
      evolve();
    };
  }
  byId("play").onclick = () => setPlaying(!playing);
  moment.oninput = () => seek(+moment.value);
  byId("naming-download").onclick = () => attempt(() => download(`naming/${run.id}/vocabulary.csv`));
}
