// A table of ratings beside the pictures: the model's score, and the measures that matter.

import { byId, h } from "../dom.js";
import { confirmDelete } from "./kept.js";
import { measureName } from "./picture_views.js";
import { call, download, follow, startJob, upload } from "./server.js";
import { Meter, counted, fill, onSubmit, percent, reportingTo, setValues, valuesOf } from "./widgets.js";

const MOST_SHOWN = 8, ALPHA = 0.05;
const form = byId("fit-options"), attempt = reportingTo("ratings-problem"), meter = new Meter(byId("ratings-meter"));
let sheet, table, sortBy, asks = 0;

const signed = (value) => value?.toFixed(2).replace(/^-(?=[0.]*$)/, "").replace("-", "−") ?? "–";

export async function addRatings(file, pictures, options) {
  await upload("ratings", file);
  await showRatings(pictures, options);
}

/** The server gives a result only if it is of these pictures. `fit` makes one if there is none. */
export async function showRatings(pictures, { fit = false } = {}) {
  const mine = ++asks, answer = await call("ratings").catch(() => table);
  if (fit && answer && !answer.result && pictures.pictures.length) fitModel(answer.options);
  else if (answer?.job && meter.element.hidden) watch(() => answer.job); // as after a reload
  if (mine !== asks) return;
  const before = table;
  [sheet, table] = [pictures, answer];
  byId("ratings").hidden = !table;
  if (!table || JSON.stringify(table) === JSON.stringify(before)) return;
  const { name, options, columns, result } = table;
  setValues(form, options);
  fill("ratings-name", name);
  fill("rating-columns", columns.map((value) => h("option", { value })));
  byId("ratings-download").hidden = !result?.features?.length;
  if (result?.refusal) byId("fit-more").open = [...byId("fit-more").querySelectorAll("label")].some((label) => result.refusal.includes(`“${label.firstChild.data.trim()}”`));
  fill("model", !result ? h("p.muted", "There is no model of these pictures yet. Fit one when they are measured.")
    : result.refusal ? h("p.problem", { role: "alert" }, result.refusal) : [score(result), features(result)]);
}

const fitModel = (options) => watch(() => startJob("ratings/fit", options));

const watch = (start) => attempt(() => meter.during("Fitting the model", async (signal) => {
  const job = await start();
  await showRatings(sheet);
  await follow(job, signal, (state) => meter.show({ ...state, label: "" }));
  await showRatings(sheet);
}));

function score({ target, scores: { r, r_means, r2 }, validation, remarks, unused }) {
  const predicts = r.low > Math.max(0, r.chance ?? 0), interval = ({ low, high }) => `95% interval ${signed(low)} to ${signed(high)}`;
  return h("div",
    h("p.score", h("b", `r = ${signed(r.value)}`), h(predicts ? "span.badge.good" : "span.badge.warning", predicts ? "Better than chance" : "Not clearly better than chance"),
      h("span.muted", `How well the model predicts “${target}” for pictures that it has not seen (${interval(r)}). R² is ${signed(r2.value)}.`)),
    r_means && h("p", `For the pictures’ mean ratings, r = ${signed(r_means.value)} (${interval(r_means)}).`),
    h("p.muted", validation),
    remarks.map((remark) => h("p.notice", remark)),
    Object.keys(unused).length > 0 && h("details", h("summary", "Columns that were not used"), Object.entries(unused).map(([reason, columns]) => h("p.muted", `${columns.join(", ")}: ${reason}.`))));
}

function features({ target, features: all }) {
  const clear = all.filter(({ p_fdr }) => p_fdr !== null && p_fdr < ALPHA), own = all.filter(({ beta }) => beta !== null);
  const shown = [...new Set([...own, ...clear])].slice(0, Math.max(MOST_SHOWN, own.length)), place = (r) => percent((r + 1) / 2);
  const row = ({ feature, r, low, high, beta }) => h("li",
    sheet.features.some(({ name }) => name === feature) ? h("button.link", { type: "button", title: "Sort the pictures by this", onclick: () => sortBy(feature) }, measureName(feature)) : h("span", measureName(feature)),
    h("span.interval", { title: `95% interval ${signed(low)} to ${signed(high)}` }, h("i", { style: `left: ${place(low)}; right: ${place(-high)}` }), h("b", { style: `left: ${place(r)}` })),
    h("span.number", signed(r)), h("span.number", beta === null ? "" : signed(beta)));
  return h("div", h("h3", "Which measures matter"),
    shown.length > 0 && h("ul.effects", h("li.muted", h("span"), h("span.ends", h("span", "lower"), h("span", "higher")), h("span.number", "r"), h("span.number", "β")), shown.map(row)),
    h("p.muted", `${clear.length} of ${counted(all.length, "measure")} ${clear.length === 1 ? "goes" : "go"} with “${target}”, at a false discovery rate of 5%.`,
      own.length > 0 && " Those with a β add something of their own; the others mostly repeat them. None need be a cause."));
}

export function startRatings(sort) {
  sortBy = sort;
  onSubmit(form, () => fitModel(valuesOf(form)));
  byId("ratings-download").onclick = () => attempt(() => download("ratings/features.csv"));
  byId("ratings-remove").onclick = () => attempt(async () => {
    if (!(await confirmDelete(`“${table.name}” from the lab`, "Your own file is not touched."))) return;
    await call("ratings", undefined, "DELETE");
    await showRatings(sheet);
    byId("pictures").querySelector("h1").focus();
  });
}
