// What the pages share.

import { byId, h } from "../dom.js";
import { Problem, call } from "./server.js";

export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const newSeed = () => Math.floor(Math.random() * 100_000);
export const fill = (id, ...parts) => byId(id).replaceChildren(...parts.flat().filter(Boolean));
export const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const icon = (name) => svg("svg", { class: "icon", "aria-hidden": true }, svg("use", { href: `/static/lab/icons.svg#${name}` }));
export const dot = (color) => h("i.dot", { style: `background: ${color}` });

/** Colours side by side, as wide as their shares. */
export const strip = (colors, shares) =>
  h("span.strip", colors.map((color, index) => h("i", { style: `background: ${color}; flex-grow: ${100 * (shares?.[index] ?? 1)}` })));

/** A labelled bar, for a share from 0 to 1. */
export const bar = (label, share, text) =>
  h("div.bar", h("span", label), h("span.track", h("i", { style: `width: ${percent(share)}` })), h("span.number", text));

let toastTimer;
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill("toast"), 2200);
}

export async function copy(text) {
  await navigator.clipboard.writeText(text).then(() => toast(`Copied ${text}`), () => toast("The browser did not allow copying."));
}

/** Gives a function that does some work and, if that meets a problem, says so in an element. */
export const reportingTo = (id) => async (work) => {
  fill(id);
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    report(id, error.message.split("\n"));
  }
};

export function report(id, lines) {
  fill(id, lines.map((line) => h("p", line)));
  if (lines.length) byId(id).scrollIntoView({ block: "nearest" });
}

/** A form's values by name, and the way to put them back. */
export const valuesOf = (form) => Object.fromEntries(new FormData(form));
export function setValues(form, values) {
  for (const [name, value] of Object.entries(values)) if (form.elements[name]) form.elements[name].value = value;
}

export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    work();
  });
}

/** For an element that appears under the pointer, where the second half of a double click would land. */
export const ignoreSecondClicks = (element) => element.addEventListener("click", (event) => {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

/** Call `choose` with the value of whichever button of a popover is pressed. */
export function onMenu(menu, choose) {
  const opener = document.querySelector(`[popovertarget="${menu.id}"]`);
  menu.addEventListener("beforetoggle", () => {
    const { bottom, right } = opener.getBoundingClientRect();
    menu.style.top = `${bottom + scrollY + 6}px`;
    menu.style.right = `${document.body.clientWidth - Math.max(right, 260)}px`;
  });
  menu.addEventListener("toggle", ({ newState }) => newState === "open" && menu.scrollIntoView({ block: "nearest" }));
  for (const button of menu.children) {
    button.onclick = () => {
      menu.hidePopover();
      choose(button.value);
    };
  }
}

let wordList;
const knownWords = () => (wordList ??= call("palettes/words").catch(() => []));

/** Offer endings for the last word in a field. */
export function completeWords(input) {
  input.addEventListener("input", async () => {
    const words = await knownWords();
    const [, before, last] = input.value.match(/^(.*[\s,;]|)(.*)$/);
    const endings = last.length < 2 ? [] : words.filter((word) => word.startsWith(last.toLowerCase()));
    const options = endings.slice(0, 8).map((word) => before + word).filter((value) => value !== input.value);
    input.list.replaceChildren(...options.map((value) => h("option", { value })));
  });
}

const STEPS = { Clustering: "Finding classes" };

/** A progress bar with a button that cancels. New work on a meter cancels the work before. */
export class Meter {
  constructor(element) {
    this.element = element;
    element.querySelector("button").onclick = () => this.cancel();
  }

  cancel() {
    this.control?.abort();
  }

  show({ label, done = 0, total = 0 }) {
    if (label) this.label = label;
    const [name, count] = this.element.querySelectorAll("span"), progress = this.element.querySelector("progress");
    const step = this.control?.signal.aborted ? "Stopping" : STEPS[this.label] ?? this.label;
    if (name.textContent !== step) [name.textContent, this.since] = [step, performance.now()];
    count.textContent = total > 1000 ? percent(done / total) : total > 1 ? `${done} of ${total}` : "";
    if (!done && performance.now() - this.since > 5000) count.textContent = "The first time can take a minute.";
    if (total) progress.value = done / total;
    else progress.removeAttribute("value");
  }

  /** `work` is given the signal that it is cancelled. */
  async during(label, work) {
    this.cancel();
    const control = (this.control = new AbortController());
    this.since = performance.now();
    this.show({ label });
    this.element.hidden = false;
    try {
      return await work(control.signal);
    } finally {
      if (this.control === control) {
        if (this.element.contains(document.activeElement)) this.element.closest(".page").querySelector("h1").focus();
        this.element.hidden = true;
      }
    }
  }
}
