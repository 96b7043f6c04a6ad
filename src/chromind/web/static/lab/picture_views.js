// A picture as a card, as a row of a table, and in full.

import { h } from "../dom.js";
import { call } from "./server.js";
import { capitalized, dot, percent, strip } from "./widgets.js";

const FAMILIES = {
  color: "Colour", colorfulness: "Colourfulness", palette: "Feeling", gabor: "Stripes (Gabor)", glcm: "Texture (GLCM)",
  lbp: "Local patterns (LBP)", phog: "Gradients (PHOG)", fourier: "Spectrum (Fourier)", fractal: "Fractal dimension",
};
const WORDS = { colorfulness: "colourfulness", glcm: "GLCM", lbp: "LBP", phog: "PHOG", rms: "RMS", std: "spread", lr: "left to right", ud: "up and down", center: "centre" };
const FIRST_OPEN = ["composition", "colorfulness", "symmetry", "palette"];

export function familyName(name) {
  const [family, part] = name.split("_");
  return (FAMILIES[family] ?? capitalized(family)) + (part ? `, ${part}${isNaN(part) ? "" : "°"}` : "");
}

export const measureName = (name) =>
  capitalized(name.replace(/^palette_/, "").replace(/_(0|45|90|135)$/, "_at_$1°").split("_").map((word) => WORDS[word] ?? word).join(" "));

/** A measure's value, with the same decimals for every picture: three digits of a usual one, and more where it would show none. */
function figure(row, { name, usual }) {
  const first = (value) => -Math.floor(Math.log10(Math.abs(value) > 1e-8 ? Math.abs(value) : 1));
  const decimals = Math.min(8, Math.max(0, 2 + first(usual), first(row[name])));
  return row[name]?.toFixed(decimals).replace(/^-(?=[0.]*$)/, "").replace("-", "−") ?? "–";
}

const thumbnail = (id) => h("img", { src: `/api/pictures/${id}/thumbnail`, alt: "", loading: "lazy" });

// The browser may not store them, so new elements would fetch them again, and flicker.
let thumbnails = new Map();
export function keepThumbnails(pictures) {
  thumbnails = new Map(pictures.map(({ id }) => [id, thumbnails.get(id) ?? thumbnail(id)]));
}

const opener = (kind, picture, open, ...parts) =>
  h(`button.${kind}`, { type: "button", value: picture.id, title: picture.name, onclick: () => open(picture) }, thumbnails.get(picture.id), ...parts);

export function paletteOf({ row }) {
  const ranks = [1, 2, 3, 4, 5].filter((rank) => row?.[`palette_color_${rank}`]);
  return ranks.length ? { colors: ranks.map((rank) => row[`palette_color_${rank}`]), shares: ranks.map((rank) => row[`palette_share_${rank}`]) } : null;
}

function paletteStrip(picture) {
  const { colors = [], shares } = paletteOf(picture) ?? {};
  return strip(colors, shares);
}

/** Where there is no room, the folders give way first. */
function fileName({ name }) {
  const end = name.lastIndexOf("/");
  return h("span.file", end > 0 && h("small", name.slice(0, end)), h("bdi", name.slice(Math.max(0, end))));
}

export const card = (picture, measure, open) =>
  opener("picture", picture, open, paletteStrip(picture),
    h("span.caption", fileName(picture), picture.row && h("b", figure(picture.row, measure))));

/** The measures of one family, a row a picture. */
export function table(pictures, sheet, measure, open) {
  const columns = sheet.features.filter(({ family }) => family === measure.family);
  const head = h("tr", h("th", "Picture"), h("th", "Palette"),
    columns.map(({ name, meaning }) => h("th.number", { title: meaning, ariaSort: name === measure.name ? "descending" : null }, measureName(name))));
  const rows = pictures.map((picture) => h("tr",
    h("td", opener("row", picture, open, fileName(picture))),
    h("td", h("div", { role: "img", ariaLabel: paletteOf(picture)?.colors.join(" ") ?? "None" }, paletteStrip(picture))),
    columns.map((column) => h("td.number", picture.row ? figure(picture.row, column) : ""))));
  return h("div.card.scroll", h("table", h("thead", head), h("tbody", rows)));
}

export function details(picture, sheet) {
  const { colors = [], shares } = paletteOf(picture) ?? {}, seen = h("div.seen");
  call(`pictures/${picture.id}/views`).then(({ quadtree, tones }) => quadtree && seen.append(
    h("figure", h("img", { src: quadtree, alt: "The picture under a grid of its empty cells" }), h("figcaption.muted", "Blank space")),
    h("figure", h("div.tones", tones.map((height) => h("i", { style: `height: ${height}%` }))), h("figcaption.muted", "Tones, dark to light")),
  ), () => {}); // the numbers stand without these
  const look = h("div.look", thumbnail(picture.id), paletteStrip(picture),
    h("div.chips", colors.map((color, index) => h("span", dot(color), `${color} `, h("span.muted", percent(shares[index]))))), seen);
  if (!picture.row) return [look, h("p.muted", "It has not been measured yet.")];
  const families = Map.groupBy(sheet.features, ({ family }) => family);
  const ordered = [...new Set([...FIRST_OPEN, ...families.keys()])];
  return [look, h("div.measures",
    sheet.pictures.length > 1 && h("p.muted", "A dot shows where it lies between your lowest and highest picture."),
    ordered.map((family) => h("details", { open: FIRST_OPEN.includes(family) }, h("summary", familyName(family)), families.get(family).map((feature) => placed(feature, picture.row)))),
    picture.row.notes && h("details", h("summary", "Why some are empty"), h("p.muted", `${picture.row.notes}.`)))];
}

function placed(feature, row) {
  const { name, meaning, low, high } = feature, span = high - low;
  const marker = span > 0 && row[name] !== null && h("i", { style: `left: ${percent((row[name] - low) / span)}` });
  return h("div.bar", { title: meaning }, h("span", measureName(name)), h("span.scale", marker), h("span.number", figure(row, feature)));
}
