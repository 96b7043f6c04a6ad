// The lab's four pages. Each keeps its state while another is shown.

import { byId } from "../dom.js";
import * as favorite from "./favorite.js";
import * as naming from "./naming.js";
import * as palettes from "./palettes.js";
import * as pictures from "./pictures.js";

const pages = { palettes, pictures, naming, favorite };
const started = new Set();

function showPage() {
  const asked = location.hash.slice(2), name = Object.hasOwn(pages, asked) ? asked : "palettes";
  for (const link of document.querySelectorAll("nav a")) {
    const page = link.hash.slice(2);
    byId(page).hidden = page !== name;
    link.ariaCurrent = page === name ? "page" : null;
    if (page === name) document.title = `${link.textContent} · Chromind lab`;
  }
  if (!started.has(name)) pages[name].start();
  started.add(name);
  return byId(name);
}

history.replaceState(null, "", `/${location.hash}`); // the token is in a cookie by now
showPage();
addEventListener("hashchange", () => {
  showPage().querySelector("h1").focus();
  scrollTo(0, 0);
});

// A file that is dropped anywhere must not replace the lab.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
  });
}
