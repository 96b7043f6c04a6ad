// The Pictures page: adding, measuring and arranging.

import { ask, byId, h } from "../dom.js";
import { openPalette } from "./palettes.js";
import { card, details, familyName, keepThumbnails, measureName, paletteOf, table } from "./picture_views.js";
import { call, download, follow, startJob, upload } from "./server.js";
import { Meter, counted, fill, ignoreSecondClicks, onFiles, onMenu, report, reportingTo } from "./widgets.js";

const VERDICTS = {
  "strong": "The classes lie far apart.",
  "fair": "The classes are fairly well apart.",
  "weak": "The classes are only weakly apart.",
  "unstable": "The classes change when a few pictures are left out.",
  "no natural gap": "There is no natural gap: read the classes as low and high.",
};
const REFRESH_MS = 1500, MOST_PROBLEMS = 5;
const attempt = reportingTo("pictures-problem"), meter = new Meter(byId("pictures-meter"));
const arrangement = byId("arrange").elements;
let sheet = { pictures: [], features: [], classes: [] };
let queue = Promise.resolve(), refreshes = 0, nextRefresh = 0;

/** Do some work on the meter, after whatever came before. */
function enqueue(label, work) {
  queue = queue.then(() => attempt(() => meter.during(label, work))).catch(reportError);
}

/** Change the pictures, which may give a list of refusals, and then measure what is new. */
const update = (label, before) => enqueue(label, async (signal) => {
  const refused = (await before?.(signal)) ?? [];
  await refresh();
  showProblems(refused);
  if (signal.aborted || sheet.finished) return;
  meter.show({ label: "Measuring" });
  await watch(await startJob("pictures/measure"), signal);
  if (sheet.pictures.some(({ failure }) => failure)) showProblems(refused);
});

/** Show pictures as they are measured. If another tab takes the work over, follow that. */
async function watch(job, signal) {
  for (; job && !signal.aborted; job = sheet.job) {
    await follow(job, signal, (state) => {
      meter.show(state);
      return refreshNowAndThen();
    });
    await refresh();
  }
}

function showProblems(refused) {
  const problems = [...refused, ...sheet.pictures.map(({ failure }) => failure).filter(Boolean)];
  const rest = problems.splice(MOST_PROBLEMS).length;
  report("pictures-problem", rest ? [...problems, `${rest} more could not be used either.`] : problems);
}

const add = (files) => update("Adding pictures", async (signal) => {
  const refused = new Set(files.length ? [] : ["There are no pictures in that folder."]);
  onbeforeunload = (event) => event.preventDefault(); // the files not yet sent would be lost
  try {
    for (const [done, file] of files.entries()) {
      if (signal.aborted) break;
      meter.show({ done, total: files.length });
      await upload("picture", file, {}, signal).catch((error) => signal.aborted || refused.add(error.message));
      await refreshNowAndThen();
    }
  } finally {
    onbeforeunload = null;
  }
  return refused;
});

/** Less often as the pictures grow in number, so that drawing it takes a tenth of the time at most. */
async function refreshNowAndThen() {
  const began = performance.now();
  if (began < nextRefresh) return;
  await refresh();
  nextRefresh = began + Math.max(REFRESH_MS, 10 * (performance.now() - began));
}

/** Show the pictures as they are, after a reload or a visit to another tab. */
async function catchUp() {
  await refresh();
  if (sheet.job && meter.element.hidden) enqueue("Measuring", (signal) => watch(sheet.job, signal));
}

async function refresh() {
  const mine = ++refreshes, answer = await call("pictures");
  if (mine < sheet.number) return; // a later answer came first
  sheet = { ...answer, number: mine };
  keepThumbnails(sheet.pictures);
  sheet.features = sheet.features.filter(({ name }) => !/^palette_(color|share)_/.test(name));
  const { pictures, features, classes } = sheet, measured = pictures.filter(({ row }) => row).length;
  for (const feature of features) {
    const values = pictures.map(({ row }) => row?.[feature.name]).filter(Number.isFinite);
    Object.assign(feature, { low: Math.min(...values), high: Math.max(...values) });
  }
  const split = classes.filter((found) => found.classes > 1);
  const families = [...new Set(features.map(({ family }) => family))].sort((a, b) => familyName(a).localeCompare(familyName(b)));
  offer(arrangement.measure, "colorfulness", families.map((family) => h("optgroup", { label: familyName(family) },
    features.filter((feature) => feature.family === family).map(({ name }) => new Option(measureName(name), name)))));
  const none = split.length ? "Nothing" : classes.length ? "No classes found" : measured < sheet.fewest_to_class ? `Needs ${sheet.fewest_to_class} pictures` : "No classes yet";
  offer(arrangement.classes, "", [new Option(none, ""), ...split.map(({ column, classes }) => new Option(`${familyName(column.slice(6))}: ${classes} classes`, column))]);
  arrangement.classes.disabled = !split.length;

  const wasEmpty = byId("pictures-empty").contains(document.activeElement);
  byId("pictures-empty").hidden = pictures.length > 0;
  byId("pictures-actions").hidden = !pictures.length;
  byId("arrange").hidden = byId("pictures-download").hidden = !measured;
  byId("pictures-rest").hidden = sheet.finished;
  byId("pictures-download").lastChild.data = sheet.finished ? "Download table" : `Download ${measured} so far`;
  const total = counted(pictures.length, "picture");
  fill("pictures-summary", pictures.length && (measured < pictures.length ? `${measured} of ${total} measured` : `${total}, with ${features.length} measures and a palette each`));
  const focused = document.activeElement.closest("#collection button");
  arrange();
  if (focused) focusOn(focused.value, { preventScroll: true });
  else if (wasEmpty && pictures.length) focusOn();
}

/** Focus a picture or, failing that, the heading. */
const focusOn = (id, options) => (byId("collection").querySelector(`[value="${id}"]`) ?? byId("pictures").querySelector("h1")).focus(options);

function offer(select, usual, options) {
  const chosen = select.value || select.dataset.chosen || usual; // classes come and go
  if (select.textContent === options.map(({ textContent }) => textContent).join("")) return; // it may be open
  select.replaceChildren(...options);
  select.value = chosen;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
}

function arrange() {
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
  focusOn(picture.id);
  if (answer === "palette") openPalette(palette, picture.name, `/api/pictures/${picture.id}/thumbnail`);
  if (answer === "remove") remove(`pictures/${picture.id}`);
}

/** At once, whatever else is under way. */
const remove = (path) => attempt(async () => {
  await call(path, undefined, "DELETE");
  await refresh();
  update("Measuring");
});

export function start() {
  onFiles(byId("pictures"), byId("pictures-file"), add);
  byId("pictures-choose").onclick = byId("pictures-add").onclick = () => byId("pictures-file").click();
  byId("pictures-examples").onclick = () => update("Drawing examples", () => call("pictures/examples", {}));
  byId("pictures-rest").onclick = () => {
    update("Measuring");
    focusOn();
  };
  byId("pictures-clear").onclick = async () => {
    if ((await ask(byId("clearing"))) !== "yes") return;
    meter.cancel();
    focusOn();
    remove("pictures");
  };
  document.querySelectorAll("dialog").forEach(ignoreSecondClicks);
  byId("picture").addEventListener("click", ({ target }) => target === byId("picture") && target.close());
  onMenu(byId("tables"), (format) => attempt(() => download(`pictures/table.${format}`)));
  arrangement.classes.onchange = ({ target }) => {
    const telling = sheet.classes.find(({ column }) => column === target.value)?.differ_most_in;
    if (sheet.features.some(({ name }) => name === telling)) arrangement.measure.value = telling;
  };
  byId("arrange").onchange = ({ target }) => {
    target.dataset.chosen = target.value;
    arrange();
  };
  document.addEventListener("visibilitychange", () => document.hidden || catchUp().catch(() => {})); // the next click will say why
  attempt(catchUp);
}
