// The page Find my favourite: screens of six, and then the model's best guess.

import { byId, h } from "../dom.js";
import { KeptList, newKey, when } from "./kept.js";
import { recall, remember } from "./memory.js";
import { openPalette } from "./palettes.js";
import { call, save } from "./server.js";
import { capitalized, completeWords, counted, fill, ignoreSecondClicks, newSeed, onSubmit, percent, reportingTo, setValues, strip, valuesOf } from "./widgets.js";

const SCREENS = 8, MORE_SCREENS = 4;
const form = byId("search"), page = byId("favorite"), attempt = reportingTo("favorite-problem");

/** The form's `settings` and, once started, the `search`, the `picks` made, its `step` and its `key` in the list. */
const stored = () => ({ settings: {}, search: null, picks: [], ...recall("favorite") });

const drawing = ({ svg, colors }, alt = "") => (colors ? strip(colors) : h("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt }));
const described = ({ design, colors }) => colors?.join(" ") ?? `${design.style} in ${design.scheme} colours, density ${design.density}, tilted ${design.tilt_deg}°`;

function showPart(shown, focus) {
  for (const id of ["search", "choosing", "found"]) byId(id).hidden = id !== shown;
  page.dataset.part = shown;
  focus.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Go to the step that a search has reached. A second click meanwhile is not a second choice. */
async function go(search, picks = stored().picks) {
  if (page.ariaBusy === "true") return;
  page.ariaBusy = true;
  await attempt(async () => {
    const step = await call("favorite", search), { key } = stored(), state = { search, picks, step, key: picks.length ? key : newKey() };
    if (step.favorite) {
      const name = favorites.records.find(({ id }) => id === key)?.name ?? (capitalized(search.words.trim()) || `A ${search.kind}`);
      await favorites.keep(key, { name, state });
    }
    show(state);
  }).finally(() => (page.ariaBusy = false));
}

function show(changes) {
  remember("favorite", { ...stored(), ...changes });
  restore();
}

export function restore() {
  const { settings, search, picks, step } = stored();
  setValues(form, search ?? settings);
  byId("search-words").hidden = form.elements.kind.value !== "palette";
  if (!search) showPart("search", form.querySelector(":checked"));
  else if (step.options) showOptions(step.options, search, picks);
  else showFavorite(step, search, picks);
}

function showOptions(options, search, picks) {
  const made = search.choices.length, designs = options.map(({ design }) => design);
  const choose = (choice) => go({ ...search, choices: [...search.choices, { designs, choice }] }, [...picks, options[choice]]);
  fill("question", "Which do you like best? ", h("span.muted", `${made + 1} of ${search.screens}`));
  fill("steps", Array.from({ length: search.screens }, (_, step) => h(step <= made ? "i.reached" : "i")));
  byId("options").className = search.kind;
  fill("options", options.map((option, index) => h("button", { type: "button", ariaLabel: `${index + 1}: ${described(option)}`, onclick: () => choose(index) }, drawing(option), h("kbd", index + 1))));
  showPart("choosing", byId("question"));
}

function showFavorite({ favorite, confidence, designs, most_screens }, search, picks) {
  const { colors, svg } = favorite, top = designs < 40 ? `your very favourite of the ${designs} on offer` : "among your top 5% of all on offer";
  fill("prize", drawing(favorite, described(favorite)), colors && h("p.codes", colors.map((color) => h("span", color.slice(1)))));
  fill("found-title", `Your favourite ${search.kind}`);
  fill("sureness", `After ${counted(picks.length, "choice")}, the model is ${percent(Math.min(confidence, 0.99))} sure that this is ${top}.`);
  fill("picks", picks.map((pick) => drawing(pick, described(pick))));
  fill("take", colors ? "Open in Palettes" : "Download as SVG");
  byId("take").onclick = () => (colors ? openPalette({ colors }, "My favourite", { words: search.words.trim() }) : save(new Blob([svg], { type: "image/svg+xml" }), "favourite.svg"));
  byId("more").hidden = search.screens + MORE_SCREENS > most_screens;
  showPart("found", byId("found-title"));
}

const favorites = new KeptList("favorites", {
  attempt,
  look: (record) => [drawing(record.state.step.favorite), when(record)],
  open: ({ state }) => show(state),
  onDelete: ({ id }) => id === stored().key && restart(),
});

const restart = () => show({ search: null, picks: [], step: null, settings: valuesOf(form) });

export const enter = () => favorites.refresh().catch(() => {}); // the next click will say why

export function start() {
  ignoreSecondClicks(page);
  completeWords(form.elements.words);
  form.onchange = () => {
    byId("search-words").hidden = form.elements.kind.value !== "palette";
    remember("favorite", { ...stored(), settings: valuesOf(form) });
  };
  onSubmit(form, () => {
    const { kind, words } = valuesOf(form);
    go({ kind, words: kind === "palette" ? words : "", seed: newSeed(), screens: SCREENS, choices: [] }, []);
  });
  byId("back").onclick = () => {
    const { search, picks } = stored();
    if (picks.length) go({ ...search, choices: search.choices.slice(0, -1) }, picks.slice(0, -1));
    else restart();
  };
  byId("more").onclick = () => go({ ...stored().search, screens: stored().search.screens + MORE_SCREENS });
  byId("again").onclick = restart;
  addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
    const isChoosing = !page.hidden && !byId("choosing").hidden;
    if (isChoosing && /^[1-9]$/.test(key) && !(repeat || ctrlKey || metaKey || altKey)) byId("options").children[key - 1]?.click();
  });
  attempt(async () => {
    for (const kind of ["palette", "composition"]) {
      const { options } = await call("favorite", { kind, seed: 3 });
      fill(`sample-${kind}`, options.map((option) => drawing(option)));
    }
  });
}
