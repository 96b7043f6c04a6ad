// The Palettes page: one palette, the ways to change it, and the way back.

import { byId, h } from "../dom.js";
import { showReading } from "./reading.js";
import { call, download, upload } from "./server.js";
import { capitalized, completeWords, copy, fill, knownWords, newSeed, onFiles, onMenu, onSubmit, recall, remember, reportingTo, strip } from "./widgets.js";

const MOST_UNDONE = 100, MOST_ACROSS = 7;
const brief = byId("brief"), check = byId("check"), swatches = byId("swatches");
const attempt = reportingTo("palette-problem");
const past = [], waiting = [];
let now = recall("palettes"); // {palette, title, offers, words, avoid, locks, source}
let picture; // the last file that was read, and its address in this tab

export const currentColors = () => now?.palette.colors ?? [];

/** Go to this page with a palette from another. */
export function openPalette(palette, title, source = "") {
  change(() => own(palette, title, source));
  location.hash = "#/palettes";
}

const own = (palette, title, source = "") => ({ palette, title, source, offers: [], locks: [] });

/** Apply what `next` gives, in the order asked. One that waits gives way to the next of its `kind`. */
async function change(next, { kind, undoable = true } = {}) {
  if (kind && waiting.length > 1 && waiting.at(-1).kind === kind) undoable = waiting.pop().undoable || undoable;
  if (waiting.push({ next, kind, undoable }) > 1) return;
  byId("palette-stage").ariaBusy = true;
  for (; waiting.length; waiting.shift()) await attempt(() => apply(waiting[0])).catch(reportError);
  byId("palette-stage").ariaBusy = false;
}

async function apply({ next, undoable }) {
  const blank = { words: "", avoid: "", locks: [] }, changes = await next();
  const { palette, words, avoid } = { ...blank, ...now, ...changes };
  const reading = await call("palettes/read", { ...palette, words, avoid });
  if (undoable && now && String(now.palette.colors) !== String(palette.colors)) past.push(now);
  if (past.length > MOST_UNDONE) past.shift();
  now = { ...blank, ...now, ...changes }; // a colour may have been locked meanwhile
  show(reading);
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
  }, { kind: "design" });
}

const vary = () => change(async () => {
  const variations = await call("palettes/vary", { ...now.palette, lock: now.locks, seed: newSeed() });
  return { palette: variations[0], offers: [now.palette, ...variations] };
}, { kind: "vary" });

const recolor = (index, text, options) => change(async () => {
  const [color] = (await call("palettes/parse", { text })).colors, old = now.palette.colors[index];
  if (!old) return {}; // a shorter palette came meanwhile
  const locks = now.locks.map((locked) => (locked === old ? color : locked));
  return { palette: { ...now.palette, colors: now.palette.colors.with(index, color) }, locks };
}, options);

const readPicture = ([file]) => file && change(async () => {
  const palette = await upload("palette", file, { n: brief.elements.n.value });
  if (file !== picture?.file) {
    URL.revokeObjectURL(picture?.source);
    picture = { file, source: URL.createObjectURL(file) };
  }
  return own(palette, file.name, picture.source);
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
    recolor(index, picker.value, { kind: picker, undoable: !dragging });
    dragging = true;
  };
  picker.onchange = () => (dragging = false);
  hex.onchange = () => recolor(index, hex.value);
  hex.onblur = () => waiting.length || (hex.value = hex.defaultValue);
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
  remember("palettes", { ...now, source: "" });
}

/** Put a value in a field, unless the user is half-way through typing another. */
function setField(input, value) {
  input.defaultValue = value;
  if (!input.dataset.typing) input.value = value;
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
    setField(part(".hex"), hex.slice(1));
    part(".hex").ariaLabel = `Colour ${index + 1}, ${name}`;
    Object.assign(part("[type=color]"), { ariaLabel: `Adjust ${name}` }, waiting.length < 2 && { value: hex });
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
  setField(check.elements.words, now.words);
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
  for (const type of ["input", "change", "focusout"]) {
    byId("palette-stage").addEventListener(type, ({ target }) => (target.dataset.typing = type === "input" ? "yes" : ""));
  }
  brief.elements.contrast.onchange = brief.elements.cvd_safe.onchange = () => design();
  brief.elements.n.onchange = () => (picture && now.source === picture.source ? readPicture([picture.file]) : design());
  for (const idea of byId("ideas").children) {
    idea.onclick = () => {
      brief.elements.words.value = idea.textContent;
      design();
    };
  }
  onSubmit(byId("own"), () => change(async () => own(await call("palettes/parse", { text: byId("pasted").value }), "Your colours")));
  onSubmit(check, () => {
    const words = check.elements.words.value;
    change(() => ({ words, avoid: "" }));
  });
  onFiles(byId("palettes"), byId("palette-file"), readPicture);
  byId("palette-choose").onclick = () => byId("palette-file").click();
  byId("palette-source").onerror = ({ target }) => (target.hidden = true); // such as HEIC
  byId("vary").onclick = () => now && vary();
  byId("undo").onclick = () => past.length && change(() => past.pop() ?? {}, { undoable: false });
  onMenu(byId("exports"), (format) => now && attempt(() => (format ? download("palettes/export", { ...now.palette, format }) : copy(now.palette.colors.join(", ")))));

  if (waiting.length) return; // another page has sent a palette
  if (!now) return design();
  if (now.words) [brief.elements.words.value, brief.elements.avoid.value] = [now.words, now.avoid];
  change(() => ({}));
}
