// The Palettes page: the ways to change its state, and the controls and swatches that follow it.

import { byId, h } from "../dom.js";
import { onFiles } from "./files.js";
import { KeptList, askName, newKey } from "./kept.js";
import { attempt, change, current, distance, isLast, onChange, required, stored, undo, withLocks } from "./palette_state.js";
import { showProducts, startProducts } from "./products.js";
import { briefTerms, showReading, unmet } from "./reading.js";
import { Problem, call, upload } from "./server.js";
import { capitalized, completeWords, copy, fill, newSeed, onSubmit, strip, toast } from "./widgets.js";

const MOST_ACROSS = 7, TYPING_PAUSE_MS = 200;
const form = byId("brief"), check = byId("check"), swatches = byId("swatches");
const UNJUDGED = { words: "", avoid: "", typed: false };

export const currentColors = () => current().palette?.colors ?? [];

/** Go to this page with a palette from another, and the words that it was made for, if any. */
export function openPalette(palette, title, { source = "", words = "" } = {}) {
  change((now) => ({
    ...own(now, palette, title, source), check: { ...UNJUDGED, words },
    brief: { ...now.brief, ...(words && { words, avoid: "" }), ...(source && { n: 5 }) },
  }));
  location.hash = "#/palettes";
}

const own = (now, palette, title, source = "") =>
  ({ palette, title, source, origin: source ? "picture" : "colors", pasted: "", offers: [], check: now.check.typed ? now.check : UNJUDGED });

const tidy = (words) => words.trim().replace(/[\s,;]+$/, "");
function asked() {
  const { words, avoid, n, contrast, cvd_safe } = form.elements;
  return { words: tidy(words.value), avoid: tidy(avoid.value), n: +n.value, contrast: contrast.value, cvd_safe: cvd_safe.checked };
}

const isDesignOf = (now, brief) => now.palette && now.origin === "design" && JSON.stringify(now.brief) === JSON.stringify(brief);

async function designed({ locks }, brief, seed = 0) {
  const { words, avoid } = brief;
  const offers = await call("palettes/design", { ...brief, contrast: brief.contrast || null, lock: locks, seed });
  return { palette: offers[0], offers, brief, origin: "design", title: capitalized(words), source: "", pasted: "", check: { ...UNJUDGED, words, avoid } };
}

/** Design for the controls. If the palette already is that design, `again` asks for others. */
function design({ again = false, gesture } = {}) {
  const brief = asked(), seed = again && isDesignOf(current(), brief) ? newSeed() : 0;
  clearTimeout(typing);
  change((now) => (isDesignOf(now, brief) && !seed ? {} : designed(now, brief, seed)), { gesture });
}

let typing, typed = {};
/** Follow the typing, unless it ends in half a word. Enter says what is wrong with that. */
function designWhileTyping() {
  clearTimeout(typing);
  const mine = (typing = setTimeout(async () => {
    const brief = asked(), gesture = typed;
    const reading = await call("palettes/brief", { words: brief.words, avoid: brief.avoid }).catch(() => null);
    if (mine !== typing || !reading || reading.ignored.some((word) => brief.words.toLowerCase().endsWith(word))) return;
    if (JSON.stringify(brief) === JSON.stringify(asked())) design({ gesture });
  }, TYPING_PAUSE_MS));
}

/** An option redoes a design, and Colours rereads a picture. The user's own colours stay. */
function setOption({ target: { name } }) {
  const value = asked()[name];
  change(async (now) => {
    const brief = { ...now.brief, [name]: value };
    if (now.origin === "design") return designed(now, brief);
    if (now.origin !== "picture" || name !== "n") return { brief };
    return { brief, offers: [], palette: withLocks(await call(`palettes/sources/${now.source}/palette?n=${value}`), { ...now, palette: { colors: [] } }) };
  });
}

/** Take an offer. If the locks would break what is ticked, it gives way to the likest design that has them. */
const choose = (offer) => change(async (now) => {
  const palette = withLocks(offer, now), isAsOffered = String(palette.colors) === String(offer.colors);
  if (isAsOffered || now.origin !== "design" || !unmet(await call("palettes/read", required({ ...now, palette })), now.brief).length) return { palette };
  const { offers: designs } = await designed(now, now.brief, newSeed());
  const gap = ({ colors }) => colors.reduce((sum, color, index) => sum + distance(color, palette.colors[index]), 0);
  const [likest] = designs.toSorted((a, b) => gap(a) - gap(b));
  toast("Designed again around your locks, to meet your options");
  return { palette: likest, offers: now.offers.map((each) => (String(each.colors) === String(offer.colors) ? likest : each)) };
});

const vary = () => change(async (now) => {
  const variations = await call("palettes/vary", { ...required(now), seed: newSeed() });
  return { palette: variations[0], offers: [now.palette, ...variations] };
});

const recolor = (index, text, options) => change(async ({ palette, locks }) => {
  const { colors } = await call("palettes/parse", { text }), old = palette.colors[index];
  if (colors.length > 1) throw new Problem(`“${text}” is ${colors.length} colours, and a swatch takes one.`);
  if (!old) return {}; // a shorter palette came meanwhile
  return { palette: { ...palette, colors: palette.colors.with(index, colors[0]) }, locks: locks.includes(old) ? [...locks, colors[0]] : locks };
}, options);

const readFile = ([file]) => change(async (now) => {
  if (!file) throw new Problem("There are no pictures in that folder.");
  const { palette, source } = await upload("palette", file, { n: now.brief.n });
  return own(now, palette, file.name, /\.(css|c?js|json|tokens|gpl|ase)$/i.test(file.name) ? "" : source); // a list of colours is not reread
});

// By its place, since a colour that has just been typed may still be on its way.
const toggleLock = (index) => change(({ palette, locks }) => {
  const color = palette.colors[index];
  return { locks: locks.includes(color) ? locks.filter((each) => each !== color) : [...locks, color] };
});

function newSwatch(index) {
  const swatch = byId("swatch").content.firstElementChild.cloneNode(true);
  const picker = swatch.querySelector("[type=color]"), hex = swatch.querySelector(".hex");
  let gesture = {}; // a whole drag is one step to undo
  swatch.querySelector(".lock").onclick = () => toggleLock(index);
  swatch.querySelector(".copier").onclick = () => copy(currentColors()[index]);
  picker.oninput = () => recolor(index, picker.value, { gesture });
  picker.onchange = () => (gesture = {});
  hex.onchange = () => recolor(index, hex.value);
  return swatch;
}

// Swatches and offers are changed in place, so that the focus and an open colour picker stay.
function resize(parent, count, make) {
  while (parent.children.length > count) parent.lastChild.remove();
  while (parent.children.length < count) parent.append(make(parent.children.length));
  return [...parent.children];
}

/** Put a value in a field, unless the user is typing there. */
function setField(input, value) {
  if (!(input.dataset.typing && input === document.activeElement)) input.value = value;
}

function showControls({ brief, check: { words }, pasted, origin }, failed) {
  const { n, contrast, cvd_safe } = form.elements;
  const texts = [[form.elements.words, brief.words], [form.elements.avoid, brief.avoid], [byId("pasted"), pasted]];
  if (!failed) texts.forEach((pair) => setField(...pair)); // refused words stay, to be corrected
  [n.value, contrast.value, cvd_safe.checked] = [brief.n, brief.contrast, brief.cvd_safe];
  setField(check.elements.words, words);
  fill("options-note", { colors: "Your own colours stay as they are. These apply to the next design.", picture: "Colours rereads the picture. The others apply to the next design." }[origin]);
  showDesignButton();
}

const showDesignButton = () => fill("design-label", isDesignOf(current(), asked()) ? "Design six more" : "Design");

function showSwatches({ locks }, { colors, inks }) {
  const uneven = new Set(colors.map(({ share }) => share)).size > 1, count = colors.length;
  swatches.classList.toggle("many", count > MOST_ACROSS);
  swatches.style.setProperty("--across", Math.ceil(count / Math.ceil(count / MOST_ACROSS)));
  resize(swatches, count, newSwatch).forEach((swatch, index) => {
    const { hex, name, role, share } = colors[index], part = (selector) => swatch.querySelector(selector);
    swatch.style.cssText = `background-color: ${hex}; color: ${inks[index]}; --own: ${hex}`;
    part(".role").textContent = role ?? (uneven ? `${+(100 * share).toPrecision(2)}%` : "");
    part(".name").textContent = part(".name").title = capitalized(name);
    setField(part(".hex"), hex.slice(1));
    part(".hex").ariaLabel = `Colour ${index + 1}, ${name}`;
    Object.assign(part("[type=color]"), { ariaLabel: `Adjust ${name}` }, isLast() && { value: hex });
    Object.assign(part(".lock"), { ariaLabel: `Lock ${name}`, ariaPressed: locks.includes(hex) });
    part(".copier").ariaLabel = `Copy ${hex}`;
  });
}

function show(now, reading, failed) {
  if (isLast()) showControls(now, failed); // or they already hold the next change
  showSwatches(now, reading);
  resize(byId("offers"), now.offers.length, () => h("button", { type: "button" })).forEach((button, index) => {
    const offer = now.offers[index], { colors } = withLocks(offer, now);
    button.replaceChildren(strip(colors));
    button.ariaLabel = `Palette ${index + 1}: ${colors.join(" ")}`;
    button.ariaPressed = String(colors) === String(now.palette.colors);
    button.onclick = () => choose(offer);
  });
  fill("palette-title", now.title);
  fill("read-as", reading.brief && briefTerms(reading.brief));
  fill("unmet", unmet(reading, now.brief).join(" "));
  const source = byId("palette-source"), src = now.source && `/api/palettes/sources/${now.source}`;
  if (src !== (source.getAttribute("src") ?? "")) Object.assign(source, { hidden: true, src });
  byId("undo").ariaDisabled = !stored().past.length;
  showReading(reading, (old, better) => {
    check.querySelector("button").focus();
    recolor(now.palette.colors.indexOf(old), better);
  });
  showProducts();
}

const kept = new KeptList("palettes", {
  attempt,
  look: ({ state }) => [strip(state.palette.colors), ""],
  open({ name, state }) {
    change(() => ({ ...state, title: name }));
    byId("palette-stage").scrollIntoView({ block: "nearest" });
  },
});

async function keep() {
  const name = current().palette && (await askName("Keep this palette as", current().title));
  if (!name) return;
  change(async (now) => {
    await kept.keep(newKey(), { name, state: now });
    toast(`Kept as “${name}”`);
    return { title: name };
  });
}

export const restore = () => change((now) => (now.palette ? {} : designed(now, now.brief)));
export const enter = () => kept.refresh().catch(() => {}); // the next click will say why

export function start() {
  const page = byId("palettes"), { words, avoid } = form.elements;
  onChange(show);
  for (const input of page.querySelectorAll("[list]")) completeWords(input);
  byId("brief-options").open = matchMedia("(min-width: 861px)").matches;
  page.addEventListener("input", ({ target }) => (target.dataset.typing = "yes"));
  page.addEventListener("focusout", ({ target }) => (target.dataset.typing = ""));
  swatches.addEventListener("change", ({ target }) => (target.dataset.typing = ""));

  // Enter in a field asks for what the fields say. Only the button asks for other palettes.
  onSubmit(form, () => design({ again: !document.activeElement.matches("input, select"), gesture: document.activeElement === words ? typed : undefined }));
  form.addEventListener("input", showDesignButton);
  words.addEventListener("input", designWhileTyping);
  words.onfocus = () => (typed = {});
  for (const name of ["n", "contrast", "cvd_safe"]) form.elements[name].onchange = setOption;
  avoid.onchange = setOption;
  for (const idea of byId("ideas").children) {
    idea.onclick = () => {
      words.value = idea.textContent;
      design({ again: true });
    };
  }
  onSubmit(byId("own"), () => {
    const text = byId("pasted").value;
    change(async (now) => ({ ...own(now, await call("palettes/parse", { text }), "Your colours"), pasted: text }));
  });
  onSubmit(check, () => {
    const text = tidy(check.elements.words.value);
    change((now) => (text === now.check.words ? {} : { check: { words: text, avoid: "", typed: true } }));
  });
  onFiles(page, readFile);
  byId("palette-choose").onclick = () => byId("palette-file").click();
  byId("palette-source").onload = ({ target }) => (target.hidden = false); // not a HEIC, or a palette's file
  byId("vary").onclick = () => current().palette && vary();
  byId("keep").onclick = keep;
  byId("undo").onclick = undo;
  startProducts();
}
