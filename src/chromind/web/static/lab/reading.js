// What the server says about a palette, as panels.

import { byId, h } from "../dom.js";
import { bar, capitalized, counted, dot, fill, percent, strip, svg } from "./widgets.js";

const MOST_PAIRS = 3;
const VISION = { protan: "No red cones", deutan: "No green cones", tritan: "No blue cones" };

/** `replace` is called with a colour and a better one, if the user takes the suggestion. */
export function showReading(reading, replace) {
  const rated = reading.emotions.filter(({ basis }) => basis === "rated");
  const names = Object.fromEntries(reading.colors.map(({ hex, name }) => [hex, name]));
  byId("reading").hidden = false;
  fill("feelings", rated.slice(0, 5).map(({ word, score }) => bar(capitalized(word), score, score.toFixed(2))));
  fill("impressions", reading.impressions.length ? reading.impressions.map(({ word }) => h("span", word)) : h("span", "nothing stands out"));
  fill("fit", reading.refusal ? h("p.problem", { role: "alert" }, reading.refusal) : reading.words ? fit(reading, replace) : h("p.muted", "Type the words that it should bring to mind, to see how well it does and which colour holds it back."));
  fill("poster", poster(reading));
  fill("contrast", contrast(reading.contrast));
  fill("vision", reading.deficiencies.map(({ kind, colors, confused }) => h("div",
    h("p", h("span", VISION[kind]), h(confused.length ? "span.badge.warning" : "span.badge.good", confused.length ? `${counted(confused.length, "pair")} alike` : "All distinct")),
    strip(colors),
    confused.length > 0 && alike(confused, names),
  )));
}

function alike(pairs, names) {
  const list = h("ul.alike", pairs.map(([a, b]) => h("li", { title: `${a} and ${b}` }, dot(a), dot(b), h("span", names[a] === names[b] ? `${a} and ${b}` : `${capitalized(names[a])} and ${names[b]}`))));
  return pairs.length > MOST_PAIRS ? h("details", h("summary", "Show the pairs"), list) : list;
}

/** How a brief was read: each word that counts, with its colours, and those that were passed over. */
export const briefTerms = ({ terms, ignored }) => [
  h("span.muted", "Read as"),
  ...terms.map(({ text, word, wanted, degree, colors }) => {
    const before = (wanted ? ["a little ", "", "very "] : ["not too ", "not ", "not at all "])[1 + Math.sign(degree - 1)];
    const written = text !== word.replaceAll("-", " ") && ` (${text})`;
    return h(wanted ? "span.term" : "span.term.avoided", colors.slice(0, 3).map(dot), h("span", before + word, written));
  }),
  ignored.length > 0 && h("span.badge.warning", `Passed over: ${ignored.join(", ")}`),
];

/** The ticked options that the palette does not meet, as after an edit or when it is the user's own. */
export function unmet({ contrast: pairs, deficiencies }, { contrast, cvd_safe }) {
  const best = pairs[0]?.ratio ?? 1;
  return [
    best < ({ AA: 4.5, AAA: 7 }[contrast] ?? 1) && `Its best text contrast is ${best.toFixed(2)}, which is below ${contrast}.`,
    cvd_safe && deficiencies.some(({ confused }) => confused.length) && "Some of its colours look alike with colour blindness.",
  ].filter(Boolean);
}

function fit({ fit, verdict, words, weakest }, replace) {
  const { hex, name, replacement, replacement_name } = weakest;
  return [
    h("p.score", h("b", percent(fit)), h(verdict === "fits" ? "span.badge.good" : "span.badge.warning", capitalized(verdict)), h("span.muted", `It suits these words better than ${percent(fit)} of colours.${words.some(({ basis }) => basis !== "rated") ? " This is an estimate." : ""}`)),
    ...words.map(({ word, wanted, fit }) => bar(capitalized(wanted ? word : `not ${word}`), fit, percent(fit))),
    replacement && h("button.swap", { type: "button", onclick: () => replace(hex, replacement) },
      dot(hex), dot(replacement), h("span", name === replacement_name ? `Adjust the ${name}` : `Swap ${name} for ${replacement_name}`), h("b", percent(weakest.fit))),
  ];
}

const byLightness = (colors) => colors.toSorted((a, b) => brightness(a) - brightness(b));
const brightness = (hex) => [3, 10, 1].reduce((sum, weight, at) => sum + weight * parseInt(hex.substr(1 + 2 * at, 2), 16) ** 2, 0);

function contrast(pairs) {
  const readable = pairs.filter(({ level }) => level);
  if (!readable.length) return h("p.muted", "No two of these colours reach 3:1, the least for large text. Add a darker or a lighter one.");
  const tiles = readable.slice(0, 6).map(({ colors, ratio, level }, index) => {
    const [ink, ground] = index % 2 ? byLightness(colors).reverse() : byLightness(colors);
    return h("li", h("span.specimen", { style: `color: ${ink}; background: ${ground}`, title: `${ink} on ${ground}` }, "Aa"), h("b", ratio.toFixed(2)), " ", h("span.muted", level));
  });
  return [h("ul", tiles), h("p.muted", `${readable.length} of ${counted(pairs.length, "pair")} can carry text under WCAG 2. “AA large” is for headings only.`)];
}

/** A small poster: the pair with most contrast as ink and paper, and the others as shapes. */
function poster({ colors, contrast }) {
  const all = colors.map(({ hex }) => hex);
  const [ink, paper = "#ffffff"] = contrast.length ? byLightness(contrast[0].colors) : all;
  const others = all.filter((color) => color !== ink && color !== paper);
  const tones = others.length < 3 ? [...others, paper, ink] : others, tone = (index) => tones[index % tones.length];
  const shape = (d, fill) => svg("path", { d, fill });
  byId("poster").style.background = paper;
  return [
    svg("svg", { class: "art", viewBox: "0 0 300 190", preserveAspectRatio: "xMidYMax slice" },
      shape("M0 0h101v190H0z", tone(0)), shape("M0 190V90a100 100 0 0 1 100 100z", tone(1)),
      shape("M100 0h101v190H100z", ink), svg("circle", { cx: 150, cy: 110, r: 36, fill: tone(others.length < 3 ? 0 : 2) }),
      shape("M200 0h100v190H200z", tone(others.length < 3 ? 0 : 1)), shape("M200 190v-70a50 50 0 0 1 100 0v70z", tone(others.length < 3 ? 1 : 3)),
      shape("M228 191v-70a22 22 0 0 1 44 0v70z", paper)),
    svg("svg", { class: "copy", viewBox: "0 0 300 100" },
      svg("text", { x: 20, y: 39, fill: ink, "font-size": 23, "font-weight": 700, "letter-spacing": -0.7 }, "Form follows feeling"),
      svg("rect", { x: 20, y: 54, width: 88, height: 27, rx: 13.5, fill: ink }),
      svg("text", { x: 64, y: 71.5, fill: paper, "font-size": 11.5, "font-weight": 600, "text-anchor": "middle" }, "Get tickets"),
      ...others.slice(0, 8).map((fill, index) => svg("circle", { cx: 127 + 19 * index, cy: 67.5, r: 7, fill }))),
  ];
}
