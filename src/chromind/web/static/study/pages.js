// The pages between trials.

import { byId, h } from "../dom.js";
import { timeline } from "./timeline.js";

/** A researcher's text: an empty line starts a paragraph. */
export const paragraphs = (text) =>
  h("div.prose", text.split(/\n\s*\n/).filter((part) => part.trim()).map((part) => h("p", part.trim())));

/** Show a page. `name` is for the style sheet. */
export function show(name, heading, ...content) {
  timeline.close();
  document.body.dataset.page = name;
  const title = h("h1", { tabIndex: -1 }, heading);
  byId("page").replaceChildren(h("section.card", title, ...content));
  scrollTo(0, 0);
  title.focus({ preventScroll: true });
}

/** Add a button to the page, and wait until it is pressed, which is possible once `ready`. */
export async function proceed(label, ready = null, ...others) {
  const button = h("button.primary", { disabled: true }, label);
  byId("page").firstChild.append(h("div.actions", button, others));
  await ready;
  button.disabled = false;
  if (document.activeElement.tagName === "H1") button.focus({ preventScroll: true, focusVisible: false });
  await new Promise((resolve) => (button.onclick = resolve));
  button.disabled = true;
}

export const touchOnly = () => matchMedia("(hover: none)").matches;

/** The digit keys up to `last`, for a phrase. */
export const keys = (last) => ({ first: h("kbd", "1"), last: h("kbd", String(last)) });
