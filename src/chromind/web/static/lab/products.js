// What a palette can be made into: files, a light and a dark theme, and colours for charts.

import { byId, h, sleep } from "../dom.js";
import { remember } from "./memory.js";
import { attempt, current, required, stored } from "./palette_state.js";
import { Problem, call, download } from "./server.js";
import { copy, fill, onMenu, setValues, svg, valuesOf } from "./widgets.js";

const REST_MS = 100;
const form = byId("chart-options"), drawn = {};

const chartOptions = () => ({ ...stored().chart, steps: +stored().chart.steps || null });
const REQUESTS = {
  palette: () => required(current()),
  theme: () => ({ ...required(current()), product: "theme" }),
  chart: () => ({ ...required(current()), ...chartOptions() }),
};

export function showProducts() {
  setValues(form, stored().chart);
  draw("theme", themeView);
  draw("chart", chartView);
}

/** One request at a time, and only for a palette that has come to rest, so that no change waits for it. */
async function draw(id, view) {
  const wanted = () => JSON.stringify(REQUESTS[id]()), element = byId(id);
  if (element.ariaBusy === "true") return;
  for (let asked; (asked = wanted()) !== drawn[id]?.asked; ) {
    element.ariaBusy = true;
    await sleep(REST_MS);
    if (asked !== wanted() || byId("palette-stage").ariaBusy === "true") continue;
    const made = await call("palettes/make", JSON.parse(asked)).catch((error) => error);
    drawn[id] = { asked, made };
    if (asked === wanted()) fill(id, made instanceof Problem ? h("p.problem", made.message) : view(made));
  }
  element.ariaBusy = false;
}

const shade = (color, title) => h("button", { type: "button", tabIndex: -1, title: `${title} ${color}`, style: `background: ${color}`, onclick: () => copy(color) });

function themeView({ scales, light, dark, contrast, pairs }) {
  const fills = Object.keys(scales).filter((name) => name in light).sort((a, b) => (b === "primary") - (a === "primary"));
  const paint = (tokens, ground, ink) => ({ style: `background: ${tokens[ground]}; color: ${tokens[ink]}` });
  const mode = (tokens, name) => h("div.mode", paint(tokens, "background", "text"), { role: "img", ariaLabel: `A page in the ${name.toLowerCase()} theme` },
    h("div", paint(tokens, "surface", "text"),
      h("b", name), h("p", paint(tokens, "surface", "text-muted"), "Quiet text, with ", h("u", paint(tokens, "surface", `${fills[0]}-text`), "a link"), "."),
      h("div", fills.slice(0, 3).map((fill) => h("span.tag", paint(tokens, `${fill}-subtle`, `on-${fill}-subtle`), fill))),
      h("div", fills.slice(0, 2).map((fill, index) => h("span.pill", paint(tokens, fill, `on-${fill}`), index ? "Share" : "Continue")))));
  return [
    h("div.modes", mode(light, "Light"), mode(dark, "Dark")),
    h("div.scales", Object.entries(scales).flatMap(([name, scale]) => [h("span.muted", name), h("div.shades", Object.entries(scale).map(([step, color]) => shade(color, `${name}-${step}`)))])),
    h("p.muted", `All ${pairs.length} pairs of text and surface reach ${contrast}:1.`),
  ];
}

const COLUMNS = 14, ROWS = 8;

/** Made-up bars for groups, and a made-up map for amounts. */
function chartView({ kind, hex, least_difference }) {
  const width = 280 / hex.length;
  const bars = () => hex.map((fill, index) => {
    const height = 112 + 24 * Math.cos(2.4 * index) + 24 * Math.cos(0.5 * index);
    return svg("rect", { x: (index + 0.1) * width, y: 160 - height, width: 0.8 * width, height, rx: 3, fill });
  });
  const cells = () => Array.from({ length: COLUMNS * ROWS }, (_, index) => {
    const [x, y] = [index % COLUMNS, Math.floor(index / COLUMNS)], level = (x + 1.6 * Math.sin(y / 1.3) + 0.6) / (COLUMNS + 0.2);
    return svg("rect", { x: 20 * x, y: 20 * y, width: 19, height: 19, rx: 2, fill: hex[Math.max(0, Math.min(hex.length - 1, Math.floor(level * hex.length)))] });
  });
  return [
    h("div.plot", { style: `background: ${stored().chart.background}` }, svg("svg", { viewBox: "0 0 280 160", role: "img", "aria-label": `An example chart in ${hex.join(" ")}` }, ...(kind === "categorical" ? bars() : cells()))),
    h("div.shades", hex.map((color, index) => shade(color, `${kind}-${index + 1}`))),
    h("p.muted", kind === "categorical" ? `Every pair is at least ${least_difference} CIEDE2000 units apart, also with colour blindness.` : "The steps keep their order with colour blindness."),
  ];
}

export function startProducts() {
  form.onchange = () => {
    remember("palettes", { ...stored(), chart: valuesOf(form) });
    showProducts();
  };
  for (const [id, request] of Object.entries(REQUESTS)) {
    const codes = async () => (id === "chart" ? (await call("palettes/make", request())).hex : current().palette.colors);
    onMenu(byId(`${id}-exports`), (format) => current().palette && attempt(async () => (format ? download("palettes/export", { ...request(), format }) : copy((await codes()).join(", ")))));
  }
}
