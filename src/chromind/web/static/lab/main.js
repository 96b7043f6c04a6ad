// The lab's pages. Each may have `start` (once), `restore` (draw its stored state) and `enter`.

import { byId } from "../dom.js";
import * as favorite from "./favorite.js";
import { catchUp, onCatchingUp } from "./memory.js";
import * as naming from "./naming.js";
import * as palettes from "./palettes.js";
import * as pictures from "./pictures.js";
import { ignoreSecondClicks } from "./widgets.js";
import * as workspace from "./workspace.js";

const pages = { palettes, pictures, naming, favorite, workspace };
const started = new Set();
let shown;

function showPage() {
  const asked = location.hash.slice(2);
  shown = Object.hasOwn(pages, asked) ? asked : "palettes";
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close(); // or it would block the next page
  for (const link of document.querySelectorAll("header a")) {
    const page = link.hash.slice(2);
    byId(page).hidden = page !== shown;
    link.ariaCurrent = page === shown ? "page" : null;
    if (page === shown) document.title = `${link.textContent} · Chromind lab`;
  }
  if (!started.has(shown)) {
    pages[shown].start();
    pages[shown].restore?.();
  }
  started.add(shown);
  pages[shown].enter?.();
  return byId(shown);
}

onCatchingUp((changed) => {
  for (const page of changed) if (started.has(page)) pages[page].restore();
  pages[shown].enter?.();
});

history.replaceState(null, "", `/${location.hash}`); // the token is in a cookie by now
showPage();
addEventListener("hashchange", () => {
  showPage().querySelector("h1").focus();
  scrollTo(0, 0);
});
addEventListener("focus", catchUp);
addEventListener("drop", catchUp, { capture: true }); // which gives a window no focus
document.querySelectorAll("dialog").forEach(ignoreSecondClicks);

// A file that is dropped anywhere must not replace the lab.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
  });
}
