// Files and folders that are chosen, dropped or pasted.

import { pathOf } from "./server.js";

const PICTURE_SUFFIXES = document.body.dataset.suffixes.split(" ");

const isPicture = ({ name }) => PICTURE_SUFFIXES.includes(name.slice(name.lastIndexOf(".")).toLowerCase());

/** In a folder, the same files count as for a command: pictures, by their endings, that are not hidden. */
const counts = (file) => isPicture(file) && !pathOf(file).split("/").slice(1).some((part) => /^(\.|__MACOSX$|@eaDir$)/.test(part));

/** Call `take` with the files that are chosen in a page's inputs, or dropped or pasted on it. */
export function onFiles(page, take) {
  for (const input of page.querySelectorAll("[type=file]")) {
    input.onchange = () => {
      const files = [...input.files];
      input.value = "";
      if (files.length) take(input.webkitdirectory ? files.filter(counts) : files, input);
    };
  }
  addEventListener("drop", async (event) => {
    if (page.hidden || !event.dataTransfer.files.length) return;
    const { items, files } = event.dataTransfer;
    const found = [...items].filter((item) => item.kind === "file").map((item, index) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry).then((all) => all.filter(counts)) : files[index];
    });
    take((await Promise.all(found)).flat());
  });
  addEventListener("paste", ({ target, clipboardData: { files, types } }) => {
    // Cells that are copied from a spreadsheet come as text and as a picture.
    const isTyping = target.matches("input") && types.includes("text/plain");
    if (!page.hidden && files.length && !isTyping) take([...files]);
  });
}

async function filesIn(folder) {
  const reader = folder.createReader(), files = [];
  for (let entries; (entries = await new Promise((done) => reader.readEntries(done, () => done([])))).length; ) {
    for (const entry of entries) files.push(entry.isDirectory ? await filesIn(entry) : await fileOf(entry));
  }
  return files.flat().sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** One that cannot be opened is still named, so that the page can say so. */
async function fileOf(entry) {
  const file = await new Promise((done) => entry.file(done, () => done({ name: entry.name })));
  return Object.assign(file, { path: entry.fullPath.slice(1) });
}
