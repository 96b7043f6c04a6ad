// The Workspace page: where the work is kept, how much there is, and the way to another.

import { byId, h } from "../dom.js";
import { confirmDelete } from "./kept.js";
import { call } from "./server.js";
import { counted, fill, onSubmit, report, reportingTo } from "./widgets.js";

const KINDS = {
  palettes: ["kept palette", "palettes", ["kept/palettes"], "The palette that is open, and its steps of Undo, go too."],
  pictures: ["picture", "pictures", ["pictures", "ratings"], "Their measures and ratings go too. Your own files are not touched."],
  runs: ["naming run", "naming", ["kept/runs"], "This cannot be undone."],
  favorites: ["favourite", "favorite", ["kept/favorites"], "A search that is under way goes too."],
};
const attempt = reportingTo("workspace-problem");

const choose = (name) => attempt(async () => {
  await call("workspace", { name });
  location.reload();
});

function holding([kind, [noun, page, paths, consequence]], count) {
  const onclick = () => attempt(async () => {
    if (!(await confirmDelete(`all ${noun}s`, consequence))) return;
    for (const path of paths) await call(path, undefined, "DELETE");
    location.reload();
  });
  return h("li", h("a", { href: `#/${page}` }, counted(count, noun)), h("button.link", { type: "button", value: kind, ariaLabel: `Delete all ${noun}s`, onclick }, "Delete all"));
}

export const enter = () => attempt(async () => {
  const { folder, choices, counts, size_bytes, unreadable } = await call("workspace");
  fill("workspace-size", `${(size_bytes / 1e6).toFixed(1)} MB`);
  fill("holdings", Object.entries(KINDS).map((entry) => holding(entry, counts[entry[0]])));
  fill("workspaces", choices.map(([name, label]) => {
    const isOpen = name ? folder.split(/[\\/]/).at(-1) === name && !choices.some(([, other]) => other === folder) : label === folder;
    return h("li", h("span", label), isOpen ? h("span.badge.good", "In use") : h("button", { type: "button", ariaLabel: `Open ${label}`, onclick: () => choose(name) }, "Open"));
  }));
  report("workspace-problem", unreadable.map((cause) => `${cause} It is left as it is.`));
});

export function start() {
  onSubmit(byId("new-workspace"), () => choose(byId("workspace-name").value));
}
