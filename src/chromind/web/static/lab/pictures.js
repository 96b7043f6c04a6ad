// The Pictures page: adding, measuring and arranging.

import { ask, byId, h } from "../dom.js";
import { openPalette } from "./palettes.js";
import { card, details, familyName, measureName, paletteOf, table } from "./picture_views.js";
import { Problem, call, download, runJob, upload } from "./server.js";
import { Meter, counted, fill, onFiles, onMenu, reportingTo } from "./widgets.js";

const VERDICTS = {
  "strong": "The classes lie far apart.",
  "fair": "The classes are fairly well apart.",
  "weak": "The classes are only weakly apart.",
  "unstable": "The classes change when a few pictures are left out.",
  "no natural gap": "There is no natural gap: read the classes as low and high.",
};
const attempt = reportingTo("pictures-problem"), meter = new Meter(byId("pictures-meter"));
const arrangement = byId("arrange").elements;
let sheet = { pictures: [], features: [], classes: [] };
let queue = Promise.resolve();

/** Do something to the shelf, after whatever came before, and then measure what is new. */
function update(label, before = async () => []) {
  queue = queue.then(() => attempt(() => meter.during(label, async () => {
    const refused = await before();
    await refresh();
    if (!meter.signal.aborted && sheet.pictures.length) {
      meter.show("Measuring");
      await runJob("pictures/measure", {}, meter);
      await refresh();
    }
    const problems = [...refused, ...sheet.pictures.map(({ failure }) => failure).filter(Boolean)];
    const rest = problems.length > 5 ? [`${problems.length - 5} more were passed over too.`] : [];
    if (problems.length) throw new Problem([...problems.slice(0, 5), ...rest].join("\n"));
  }))).catch(reportError);
}

const add = (files) => update("Adding pictures", async () => {
  const refused = new Set(files.length ? [] : ["There are no pictures in that folder."]), { signal } = meter;
  for (const [index, file] of files.entries()) {
    if (signal.aborted) break;
    meter.show("Adding pictures", index, files.length);
    await upload("picture", file, {}, signal).catch((error) => signal.aborted || refused.add(error.message));
  }
  return refused;
});

async function refresh() {
  sheet = await call("pictures");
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
  byId("pictures-rest").hidden = pictures.every(({ row, failure }) => row || failure);
  const total = counted(pictures.length, "picture");
  fill("pictures-summary", pictures.length && (measured < pictures.length ? `${measured} of ${total} measured` : `${total}, with ${features.length} measures and a palette each`));
  if (wasEmpty && pictures.length) byId("pictures").querySelector("h1").focus();
  arrange();
}

function offer(select, usual, options) {
  const chosen = select.value || usual;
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
  if (!classes) return fill("shelf", view(sorted));
  const groups = [...Map.groupBy(sorted, ({ row }) => row?.[classes.column] ?? Infinity)].sort(([a], [b]) => a - b);
  fill("shelf",
    h("p.finding", `${VERDICTS[classes.verdict]} They differ most in `, h("b", measureName(classes.differ_most_in).toLowerCase()), `. Silhouette ${classes.silhouette}, against ${classes.by_chance} by chance.`),
    groups.flatMap(([number, pictures]) => [h("h2", number < Infinity ? `Class ${number} ` : "Without a class ", h("span.muted", counted(pictures.length, "picture"))), view(pictures)]));
}

async function open(picture) {
  fill("picture-name", picture.name);
  fill("picture-body", details(picture, sheet));
  const palette = paletteOf(picture);
  byId("picture-palette").hidden = !palette;
  const answer = await ask(byId("picture"));
  if (answer === "palette") openPalette(palette, picture.name, `/api/pictures/${picture.id}/thumbnail`);
  if (answer === "remove") remove(`pictures/${picture.id}`);
}

function remove(path) {
  meter.cancel();
  byId("pictures").querySelector("h1").focus();
  update("Removing", () => call(path, undefined, "DELETE").then(() => []));
}

export function start() {
  onFiles(byId("pictures"), byId("pictures-file"), add);
  byId("pictures-choose").onclick = byId("pictures-add").onclick = () => byId("pictures-file").click();
  byId("pictures-examples").onclick = () => update("Drawing examples", () => call("pictures/examples", {}).then(() => []));
  byId("pictures-rest").onclick = () => {
    update("Measuring");
    byId("pictures").querySelector("h1").focus();
  };
  byId("pictures-clear").onclick = async () => (await ask(byId("clearing"))) === "yes" && remove("pictures");
  byId("picture").addEventListener("click", ({ target }) => target === byId("picture") && target.close());
  onMenu(byId("tables"), (format) => attempt(() => download(`pictures/table.${format}`)));
  arrangement.classes.onchange = ({ target }) => {
    const telling = sheet.classes.find(({ column }) => column === target.value)?.differ_most_in;
    if (sheet.features.some(({ name }) => name === telling)) arrangement.measure.value = telling;
  };
  byId("arrange").onchange = arrange;
  attempt(refresh);
}
