// The Palettes page: one palette, the ways to change it, and the way back.

import { byId, h } from "../dom.js";
import { showReading } from "./reading.js";
import { call, download, upload } from "./server.js";
import { capitalized, completeWords, copy, fill, knownWords, newSeed, onFiles, onMenu, onSubmit, reportingTo, strip } from "./widgets.js";

const MOST_UNDONE = 100, MOST_ACROSS = 7;
const brief = byId("brief"), check = byId("check"), swatches = byId("swatches");
const attempt = reportingTo("palette-problem");
const past = [];
let now = JSON.parse(sessionStorage.getItem("palette")); // {palette, title, offers, words, avoid, locks, source}
let waiting = null, working = false;

export const currentColors = () => now?.palette.colors ?? [];

/** Go to this page with a palette from another. */
export function openPalette(palette, title, source = "") {
  change(() => own(palette, title, source));
  location.hash = "#/palettes";
}

const own = (palette, title, source = "") => ({ palette, title, source, offers: [], locks: [] });

/** Apply what `next` gives. Of the changes that are asked for meanwhile, only the last is made. */
async function change(next, { undoable = true } = {}) {
  waiting = { next, undoable };
  if (working) return;
  byId("palette-stage").ariaBusy = working = true;
  try {
    while (waiting) {
      const { next, undoable } = waiting;
      waiting = null;
      await attempt(async () => {
        const changes = await next(), state = { words: "", avoid: "", locks: [], ...now, ...changes };
        const reading = await call("palettes/read", { ...state.palette, words: state.words, avoid: state.avoid });
        if (undoable && now && String(now.palette.colors) !== String(state.palette.colors)) past.push(now);
        if (past.length > MOST_UNDONE) past.shift();
        now = { ...state, ...now, ...changes }; // a colour may have been locked meanwhile
        show(reading);
      });
    }
  } finally {
    byId("palette-stage").ariaBusy = working = false;
  }
}

let designed = "";
/** The same brief a second time asks for other palettes, if `again` allows. */
function design({ again = true } = {}) {
  change(async () => {
    const { words, avoid, n, contrast, cvd_safe } = brief.elements;
    const asked = { words: words.value.replace(/[\s,;]+$/, ""), avoid: avoid.value, n: +n.value, contrast: contrast.value || null, cvd_safe: cvd_safe.checked, lock: now?.locks ?? [] };
    const isSame = JSON.stringify(asked) === designed;
    if (isSame && !again) return {};
    const offers = await call("palettes/design", { ...asked, seed: isSame ? newSeed() : 0 });
    designed = JSON.stringify(asked);
    return { palette: offers[0], offers, title: capitalized(asked.words.trim()), words: asked.words, avoid: asked.avoid, source: "" };
  });
}

const vary = () => change(async () => {
  const variations = await call("palettes/vary", { ...now.palette, lock: now.locks, seed: newSeed() });
  return { palette: variations[0], offers: [now.palette, ...variations] };
});

const recolor = (index, text, options) => change(async () => {
  const [color] = (await call("palettes/parse", { text })).colors, old = now.palette.colors[index];
  const locks = now.locks.map((locked) => (locked === old ? color : locked));
  return { palette: { ...now.palette, colors: now.palette.colors.with(index, color) }, locks };
}, options);

const readPicture = ([file]) => file && change(async () => {
  const palette = await upload("palette", file, { n: brief.elements.n.value });
  return own(palette, file.name, URL.createObjectURL(file));
});

function toggleLock(index) {
  const color = now.palette.colors[index];
  now.locks = now.locks.includes(color) ? now.locks.filter((locked) => locked !== color) : [...now.locks, color];
  showLocks();
}

function newSwatch(index) {
  const swatch = byId("swatch").content.firstElementChild.cloneNode(true);
  const picker = swatch.querySelector("[type=color]"), hex = swatch.querySelector(".hex");
  let dragging = false; // a whole drag is one step to undo
  swatch.querySelector(".lock").onclick = () => toggleLock(index);
  swatch.querySelector(".copier").onclick = () => copy(now.palette.colors[index]);
  picker.oninput = () => {
    recolor(index, picker.value, { undoable: !dragging });
    dragging = true;
  };
  picker.onchange = () => (dragging = false);
  hex.onchange = () => recolor(index, hex.value);
  hex.onblur = () => working || (hex.value = now.palette.colors[index].slice(1));
  return swatch;
}

// Swatches and offers are changed in place, so that the focus and an open colour picker stay.
function resize(parent, count, make) {
  while (parent.children.length > count) parent.lastChild.remove();
  while (parent.children.length < count) parent.append(make(parent.children.length));
  return [...parent.children];
}

function showLocks() {
  now.locks = now.locks.filter((color) => now.palette.colors.includes(color));
  swatches.querySelectorAll(".lock").forEach((lock, index) => (lock.ariaPressed = now.locks.includes(now.palette.colors[index])));
  sessionStorage.setItem("palette", JSON.stringify({ ...now, source: "" }));
}

function show(reading) {
  const uneven = new Set(reading.colors.map(({ share }) => share)).size > 1;
  const count = reading.colors.length;
  swatches.classList.toggle("many", count > MOST_ACROSS);
  swatches.style.setProperty("--across", Math.ceil(count / Math.ceil(count / MOST_ACROSS)));
  resize(swatches, count, newSwatch).forEach((swatch, index) => {
    const { hex, name, role, share } = reading.colors[index], part = (selector) => swatch.querySelector(selector);
    swatch.style.cssText = `background-color: ${hex}; color: ${reading.inks[index]}; --own: ${hex}`;
    part(".role").textContent = role ?? (uneven ? `${+(100 * share).toPrecision(2)}%` : "");
    part(".name").textContent = capitalized(name);
    Object.assign(part(".hex"), { value: hex.slice(1), ariaLabel: `Colour ${index + 1}, ${name}` });
    Object.assign(part("[type=color]"), { ariaLabel: `Adjust ${name}` }, !waiting && { value: hex });
    part(".lock").ariaLabel = `Lock ${name}`;
    part(".copier").ariaLabel = `Copy ${hex}`;
  });
  showLocks();
  resize(byId("offers"), now.offers.length, () => h("button", { type: "button" })).forEach((button, index) => {
    const palette = now.offers[index];
    button.replaceChildren(strip(palette.colors));
    button.ariaLabel = `Palette ${index + 1}: ${palette.colors.join(" ")}`;
    button.ariaPressed = String(palette.colors) === String(now.palette.colors);
    button.onclick = () => change(() => ({ palette }));
  });
  fill("palette-title", now.title);
  Object.assign(byId("palette-source"), { hidden: !now.source }, now.source && { src: now.source });
  byId("undo").ariaDisabled = !past.length;
  check.elements.words.value = now.words;
  showReading(reading, (old, better) => {
    check.querySelector("button").focus();
    recolor(now.palette.colors.indexOf(old), better);
  });
}

async function designIfKnown() {
  const known = await knownWords(), typed = brief.elements.words.value.toLowerCase().match(/[^\s,;]+/g);
  if (typed?.every((word) => known.includes(word))) design({ again: false });
}

export function start() {
  for (const input of byId("palettes").querySelectorAll("[list]")) completeWords(input);
  byId("brief-options").open = matchMedia("(min-width: 861px)").matches;
  onSubmit(brief, design);
  brief.elements.words.addEventListener("input", designIfKnown);
  for (const option of brief.querySelectorAll("select, [type=checkbox]")) option.onchange = () => design();
  for (const idea of byId("ideas").children) {
    idea.onclick = () => {
      brief.elements.words.value = idea.textContent;
      design();
    };
  }
  onSubmit(byId("own"), () => change(async () => own(await call("palettes/parse", { text: byId("pasted").value }), "Your colours")));
  onSubmit(check, () => change(() => ({ words: check.elements.words.value, avoid: "" }), { undoable: false }));
  onFiles(byId("palettes"), byId("palette-file"), readPicture);
  byId("palette-choose").onclick = () => byId("palette-file").click();
  byId("palette-source").onerror = ({ target }) => (target.hidden = true); // such as HEIC
  byId("vary").onclick = () => now && vary();
  byId("undo").onclick = () => past.length && change(() => past.pop(), { undoable: false });
  onMenu(byId("exports"), (format) => now && attempt(() => (format ? download("palettes/export", { ...now.palette, format }) : copy(now.palette.colors.join(", ")))));

  if (working) return; // another page has sent a palette
  if (!now) return design();
  if (now.words) brief.elements.words.value = now.words;
  change(() => now, { undoable: false });
}
