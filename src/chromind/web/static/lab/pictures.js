// The Pictures page: adding, measuring and arranging.

import { ask, byId, h, sleep } from "../dom.js";
import { onFiles } from "./files.js";
import { confirmDelete } from "./kept.js";
import { recall, remember } from "./memory.js";
import { openPalette } from "./palettes.js";
import { card, details, familyName, keepThumbnails, measureName, paletteOf, table } from "./picture_views.js";
import { addRatings, showRatings, startRatings } from "./ratings.js";
import { Problem, Refusal, Unsendable, call, download, follow, pathOf, startJob, upload } from "./server.js";
import { Meter, counted, fill, onMenu, reportingTo } from "./widgets.js";

const VERDICTS = {
  "strong": "The classes lie far apart.",
  "fair": "The classes are fairly well apart.",
  "weak": "The classes are only weakly apart.",
  "unstable": "The classes change when a few pictures are left out.",
  "no natural gap": "There is no natural gap: read the classes as low and high.",
};
const REFRESH_MS = 1500, TABLE = /\.(csv|tsv|txt|xlsx?|xlsm|ods|sav|parquet|json)$/i;
const attempt = reportingTo("pictures-problem"), meter = new Meter(byId("pictures-meter")), adding = new Meter(byId("adding-meter"));
const arrangement = byId("arrange").elements, unsent = [];
let sheet = { pictures: [], absent: [], features: [], classes: [], finished: true };
let refreshes = 0, nextRefresh = 0;

const chosen = () => ({ measure: "colorfulness", classes: "", view: "gallery", ...recall("pictures") });
const awaited = () => sheet.absent.filter(([, cause]) => !cause);

/** Measure what is new, and show pictures as they are done. Another tab's work is followed likewise. */
const measure = () => meter.element.hidden && attempt(() => meter.during("Measuring", async (signal) => {
  while (!signal.aborted && !sheet.finished) {
    const status = await follow(await startJob("pictures/measure"), signal, (state) => {
      meter.show(state);
      return refreshNowAndThen();
    });
    await refresh();
    if (status === "cancelled") return;
  }
}).then(() => sheet.finished && adding.element.hidden && showRatings(sheet, { fit: true })));

/** The server first learns what is coming, so that a set that is cut short never passes for whole. */
const add = (dropped, input) => attempt(async () => {
  const tables = dropped.filter(({ name }) => input?.id === "ratings-file" || TABLE.test(name)), files = dropped.filter((file) => !tables.includes(file));
  const most = Number(document.body.dataset.mostPictures);
  if (!dropped.length) throw new Problem("There are no pictures in that folder.");
  if (files.length > most) throw new Problem(`That is ${counted(files.length, "picture")}, and a workspace holds up to ${most}. Use the command chromind measure.`);
  if (tables.length > 1) throw new Problem("Drop one table of ratings at a time.");
  if (files.length) {
    await call("pictures/absent", { files: Object.fromEntries(files.map((file) => [pathOf(file), null])) });
    unsent.push(...files);
    send();
  }
  if (tables.length) await addRatings(tables[0], sheet, { fit: !files.length && sheet.finished });
});

/** Send the files that wait, whatever is being measured. Cancel leaves the rest waiting. */
const send = () => adding.element.hidden && attempt(async () => {
  const isWhole = await adding.during("Adding pictures", async (signal) => {
    await refresh();
    for (let done = 0; unsent.length && !signal.aborted; done++) {
      adding.show({ done, total: done + unsent.length });
      await upload("picture", unsent[0]).catch((error) => {
        if (error instanceof Unsendable) return call("pictures/absent", { files: { [pathOf(unsent[0])]: error.cause } });
        if (!(error instanceof Refusal)) throw error; // the server lists what it refuses
      });
      unsent.shift();
      await refreshNowAndThen();
    }
    return !signal.aborted;
  });
  await refresh();
  if (isWhole && unsent.length) send();
  else if (isWhole) measure();
});

function showAbsent() {
  const refused = sheet.absent.filter(([, cause]) => cause), lost = adding.element.hidden && !unsent.length ? awaited() : [];
  const lines = [...refused.map(([name, cause]) => `${name}: ${cause.replace(/\.$/, "")}.`), ...lost.map(([name]) => `${name}: it had not been added yet. Drop it again.`)];
  byId("absent").hidden = !lines.length;
  fill("absent-title", `${counted(lines.length, "file")} ${lines.length === 1 ? "is" : "are"} not in the table`);
  if (byId("absent-files").textContent !== lines.join("")) fill("absent-files", lines.map((line) => h("li", line)));
}

/** Less often as the pictures grow in number, so that drawing it takes a tenth of the time at most. */
async function refreshNowAndThen() {
  const began = performance.now();
  if (began < nextRefresh) return;
  await refresh();
  nextRefresh = began + Math.max(REFRESH_MS, 10 * (performance.now() - began));
}

async function refresh() {
  const mine = ++refreshes, answer = await call("pictures");
  if (mine < sheet.number) return; // a later answer came first
  sheet = { ...answer, number: mine };
  keepThumbnails(sheet.pictures);
  sheet.features = sheet.features.filter(({ name }) => !name.startsWith("palette_color_"));
  const { pictures, features, classes } = sheet, measured = pictures.filter(({ row }) => row).length;
  for (const feature of features) {
    const values = pictures.map(({ row }) => row?.[feature.name]).filter(Number.isFinite);
    const sizes = values.map(Math.abs).filter((size) => size > 1e-8).sort((a, b) => a - b);
    Object.assign(feature, { low: Math.min(...values), high: Math.max(...values), usual: sizes[(sizes.length - 1) >> 1] });
  }
  const split = classes.filter((found) => found.classes > 1);
  const families = [...new Set(features.map(({ family }) => family))].sort((a, b) => familyName(a).localeCompare(familyName(b)));
  offer(arrangement.measure, families.map((family) => h("optgroup", { label: familyName(family) },
    features.filter((feature) => feature.family === family).map(({ name }) => new Option(measureName(name), name)))));
  const none = split.length ? "Nothing" : classes.length ? "No classes found" : measured < sheet.fewest_to_class ? `Needs ${sheet.fewest_to_class} pictures` : "No classes yet";
  offer(arrangement.classes, [new Option(none, ""), ...split.map(({ column, classes }) => new Option(`${familyName(column.slice(6))}: ${classes} classes`, column))]);
  arrangement.classes.disabled = !split.length;

  const count = pictures.length + awaited().length;
  const wasEmpty = byId("pictures-empty").contains(document.activeElement);
  byId("pictures-empty").hidden = count > 0;
  byId("pictures-actions").hidden = !count;
  byId("arrange").hidden = byId("pictures-download").hidden = !measured;
  byId("pictures-rest").hidden = sheet.finished && !unsent.length;
  byId("pictures-download").lastChild.data = sheet.finished && measured === count ? "Download table" : `Download ${measured} so far`;
  const total = counted(count, "picture");
  showAbsent();
  showRatings(sheet);
  fill("pictures-summary", count && (measured < count ? `${measured} of ${total} measured` : `${total}, with ${features.length} measures and a palette each`));
  const focused = document.activeElement.closest("#collection button");
  arrange();
  if (focused) focusOn(focused.value, { preventScroll: true });
  else if (wasEmpty && count) focusOn();
}

/** Focus a picture or, failing that, the heading. */
const focusOn = (id, options) => (byId("collection").querySelector(`[value="${id}"]`) ?? byId("pictures").querySelector("h1")).focus(options);

function offer(select, options) {
  if (select.textContent !== options.map(({ textContent }) => textContent).join("")) select.replaceChildren(...options); // it may be open
}

function arrange() {
  for (const name of ["measure", "classes", "view"]) {
    if (arrangement[name].value !== chosen()[name]) arrangement[name].value = chosen()[name];
    if (arrangement[name].selectedIndex < 0) arrangement[name].selectedIndex = 0; // classes come and go
  }
  const measure = sheet.features.find(({ name }) => name === arrangement.measure.value);
  const classes = sheet.classes.find(({ column }) => column === arrangement.classes.value);
  const value = ({ row }) => row?.[measure.name] ?? -Number.MAX_VALUE;
  const sorted = measure ? sheet.pictures.toSorted((a, b) => value(b) - value(a)) : sheet.pictures;
  const view = (pictures) => (measure && arrangement.view.value === "table"
    ? table(pictures, sheet, measure, open)
    : h("div.gallery", pictures.map((picture) => card(picture, measure, open))));
  fill("meaning", measure && `${measure.meaning}.`);
  if (!classes) return fill("collection", view(sorted));
  const groups = [...Map.groupBy(sorted, ({ row }) => row?.[classes.column] ?? Infinity)].sort(([a], [b]) => a - b);
  fill("collection",
    h("p.finding", `${VERDICTS[classes.verdict]} They differ most in `, h("b", measureName(classes.differ_most_in).toLowerCase()), `. Silhouette ${classes.silhouette}, against ${classes.by_chance} by chance.`),
    groups.flatMap(([number, pictures]) => [h("h2", number < Infinity ? `Class ${number} ` : "Without a class ", h("span.muted", counted(pictures.length, "picture"))), view(pictures)]));
}

async function open(picture) {
  fill("picture-name", picture.name);
  fill("picture-body", details(picture, sheet));
  const palette = paletteOf(picture);
  byId("picture-palette").hidden = !palette;
  const answer = await ask(byId("picture"));
  if (!byId("pictures").hidden) focusOn(picture.id);
  if (answer === "palette") attempt(async () => openPalette(palette, picture.name, { source: await call(`pictures/${picture.id}/source`, {}) }));
  if (answer === "remove") alter(`pictures/${picture.id}`, undefined, "DELETE");
}

/** Change the pictures at once, whatever else is under way, and measure what needs it. */
const alter = (...request) => attempt(async () => {
  await call(...request);
  await refresh();
  measure();
});

/** Show the pictures as they are, and follow any work on them. */
export const enter = () => refresh().then(() => sheet.job && measure(), (error) => attempt(() => Promise.reject(error)));

export const restore = () => sheet.number && refresh();

export function start() {
  onFiles(byId("pictures"), add);
  for (const button of byId("pictures").querySelectorAll("[data-opens]")) button.onclick = () => byId(button.dataset.opens).click();
  byId("pictures-examples").onclick = () => adding.during("Drawing examples", () => alter("pictures/examples", {})).then(() => unsent.length && send());
  byId("pictures-rest").onclick = () => {
    (unsent.length ? send : measure)();
    focusOn();
  };
  byId("absent-dismiss").onclick = () => {
    focusOn();
    attempt(() => call("pictures/absent", undefined, "DELETE").then(refresh));
  };
  byId("pictures-clear").onclick = async () => {
    if (!(await confirmDelete("all pictures", "Their measures go too. Your own files are not touched."))) return;
    unsent.length = 0;
    meter.cancel();
    while (!adding.element.hidden) await sleep(50); // one may be on its way
    focusOn();
    alter("pictures", undefined, "DELETE");
  };
  byId("picture").addEventListener("click", ({ target }) => target === byId("picture") && target.close());
  onMenu(byId("tables"), (format) => attempt(() => download(`pictures/table.${format}`)));
  byId("arrange").onchange = ({ target: { name, value } }) => {
    const telling = name === "classes" && sheet.classes.find(({ column }) => column === value)?.differ_most_in;
    sortBy({ [name]: value, ...(sheet.features.some((feature) => feature.name === telling) && { measure: telling }) });
  };
  startRatings((feature) => {
    sortBy({ measure: feature });
    byId("arrange").scrollIntoView({ block: "nearest" });
  });
  addEventListener("beforeunload", (event) => unsent.length && event.preventDefault());
}

function sortBy(choices) {
  remember("pictures", { ...chosen(), ...choices });
  arrange();
}
