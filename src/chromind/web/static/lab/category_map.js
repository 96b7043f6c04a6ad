// A world of colours, drawn in the mean colours of their categories.

import { h } from "../dom.js";
import { percent, svg } from "./widgets.js";

export class CategoryMap {
  constructor(world, description) {
    this.world = world;
    this.cells = world.cells.map((corners) => svg("polygon", { points: corners.join(" ") }));
    this.borders = svg("path", { class: "borders" });
    this.words = svg("g", { class: "words" });
    const height = Math.max(...world.cells.flat().map(([, y]) => y));
    const attributes = { class: `map ${world.layout}`, viewBox: `0 0 100 ${height}`, role: "img", "aria-label": description };
    this.element = svg("svg", attributes, svg("g", {}, ...this.cells), this.borders, this.words);
    this.paint();
  }

  /** Show categories or, without any, the colours themselves. */
  paint(categories) {
    const { colors, sides, between } = this.world, labels = categories?.labels;
    this.labels = labels;
    this.named = Boolean(categories?.terms);
    this.cells.forEach((cell, index) => (cell.style.color = labels ? categories.colors[labels[index]] : colors[index]));
    const parting = labels ? sides.filter((_, side) => labels[between[side][0]] !== labels[between[side][1]]) : [];
    this.borders.setAttribute("d", parting.map(([from, to]) => `M${from}L${to}`).join(""));
    this.words.replaceChildren(...(this.world.layout === "cloud" ? [] : categories?.terms ?? []).flatMap((term, label) => this.#word(term, label, categories.inks[label])));
    return this;
  }

  /** A term, on the cell that lies deepest inside its category, if there is room. */
  #word(term, label, ink) {
    const centers = this.world.cells.map((corners) => [0, 1].map((axis) => (corners[0][axis] + corners[2][axis]) / 2));
    const own = centers.filter((_, index) => this.labels[index] === label), others = centers.filter((_, index) => this.labels[index] !== label);
    const { width, height } = this.element.viewBox.baseVal, flat = this.world.layout === "grid";
    const room = ([x, y]) => Math.min(...others.map(([u, v]) => Math.hypot(x - u, (flat ? 2 : 1) * (y - v))), ...(flat ? [x + 1, width - x + 1, 2 * y + 2, 2 * (height - y) + 2] : []));
    const [x, y] = own.reduce((best, center) => (room(center) > room(best) ? center : best));
    return room([x, y]) > 4 ? [svg("text", { x, y, fill: ink }, term)] : [];
  }

  /** Fade all but one category. Without a label, show all again. */
  single(label) {
    this.cells.forEach((cell, index) => cell.classList.toggle("faded", this.named && label !== undefined && this.labels[index] !== label));
  }
}

/** Each term with its colour and share. Pointing at one singles it out on the map. */
export function legend({ terms, colors, labels }, map) {
  const shares = terms.map((_, label) => labels.filter((each) => each === label).length / labels.length);
  const largestFirst = [...terms.keys()].sort((a, b) => shares[b] - shares[a]);
  return h("ul.legend", largestFirst.map((label) => h("li", { onpointerenter: () => map.single(label), onpointerleave: () => map.single() },
    h("i", { style: `background: ${colors[label]}` }), h("b", terms[label]), h("span.muted", percent(shares[label])))));
}

/** The palette of the Palettes page, in a vocabulary's words. A ring has no word for dark or pale. */
export const named = (palette, world) => palette.length > 0 && world.layout !== "ring" && h("div.named",
  h("h3", "Your palette in these words"),
  h("ul", palette.map(({ hex, term }) => h("li", h("i", { style: `background: ${hex}`, title: hex }), term))));
