// The pages between trials.

import { byId, h, nextEvent } from "../dom.js";
import { timeline } from "./timeline.js";

// On the web or for mail. Punctuation after it belongs to the sentence.
const ADDRESS = /((?:https?:\/\/|\bwww\.)[^\s<>"“”«»。、，（）]*[\p{L}\p{N}/=_-]|[\w.+'-]+@[\w-]+(?:\.[\w-]+)+)/iu;

function link(address) {
  const scheme = /^https?:/i.test(address) ? "" : /^www\./i.test(address) ? "https://" : "mailto:";
  return h("a", { href: scheme + address, target: "_blank", rel: "noreferrer" }, address);
}

const linked = (text) => text.split(ADDRESS).map((part, at) => (at % 2 ? link(part) : part));

/** A researcher's text: an empty line starts a paragraph, "# " a heading, and addresses are links. */
export function paragraphs(text) {
  const parts = text.split(/\n\s*\n|(^[ \t]*# .*$)/m).map((part) => part?.trim()).filter(Boolean);
  return h("div.prose", parts.map((part) => (part.startsWith("# ") ? h("h2", part.slice(2)) : h("p", linked(part)))));
}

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

/** Offer a second button beside that of `proceed`, and say whether the first was pressed. */
export function either(label, otherLabel) {
  const other = h("button", otherLabel);
  return Promise.race([proceed(label, null, other).then(() => true), nextEvent(other, "click").then(() => false)]);
}

export const touchOnly = () => matchMedia("(hover: none)").matches;

/** The digit keys up to `last`, for a phrase. */
export const keys = (last) => ({ first: h("kbd", "1"), last: h("kbd", String(last)) });
