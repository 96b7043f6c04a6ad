// What is asked about a stimulus: a scale of points, a slider, a choice of words, or a word to type.

import { h } from "../../dom.js";
import { keys, touchOnly } from "../pages.js";
import { phrase, say } from "../study.js";
import { confirmed, pressed, steerByArrows } from "./response.js";

const MARK_PX = 12; // as in the style sheet

const ends = ({ low, high }) => (low || high) && h("div.ends", h("span", low), h("span", high));

function choice(spec, values, digits) {
  const buttons = values.map((value) => h("button", String(value)));
  async function respond(onset, signal) {
    steerByArrows(buttons, signal);
    const { place, ...response } = await pressed(buttons, onset, signal, digits);
    return { ...response, rating: values[place] };
  }
  return [h(spec, buttons), respond];
}

/** For each kind: its `content`, tips on its `meaning` and on `how` to use it, and `respond(onset, signal)`. */
const KINDS = {
  points({ points, low, high }) {
    const [row, respond] = choice("div.points", Array.from({ length: points }, (_, index) => index + 1), true);
    const how = touchOnly() ? say("tip_tap_number") : phrase("tip_click_number", keys(points));
    return { content: [row, ends({ low, high })], meaning: low && high && say("tip_scale", { low, points, high }), how, respond };
  },
  words({ words }) {
    const [content, respond] = choice("div.words", words, false);
    return { content, how: say("tip_words"), respond };
  },
  slider({ question, low, high }) {
    const line = h("input.line", { type: "range", min: 0, max: 100, ariaLabel: question });
    const next = h("button", say("next"));
    const form = h("form.slider", line, ends({ low, high }), next);
    // No mark shows until the person places it, for a starting point would draw the ratings to it.
    const place = (placed) => void (next.disabled = !form.classList.toggle("placed", placed));
    line.oninput = () => place(true);
    // Not every browser moves the mark to a press on the line.
    const follow = ({ clientX }) => {
      const { left, width } = line.getBoundingClientRect();
      const part = (clientX - left - MARK_PX / 2) / (width - MARK_PX);
      line.value = 100 * (getComputedStyle(line).direction === "rtl" ? 1 - part : part);
      place(true);
    };
    line.onpointerdown = (event) => (line.setPointerCapture(event.pointerId), follow(event));
    line.onpointermove = (event) => void (line.hasPointerCapture(event.pointerId) && follow(event));
    async function respond(onset, signal) {
      line.value = 50;
      place(false);
      line.focus({ preventScroll: true, focusVisible: false });
      const response = await confirmed(form, () => !next.disabled, onset, signal);
      return { ...response, rating: line.valueAsNumber };
    }
    return { content: form, how: say("tip_slider", { next: say("next") }), respond };
  },
  text({ question, most_letters }) {
    const plain = { autocomplete: "off", autocapitalize: "none", spellcheck: false };
    const field = h("input", { type: "text", maxLength: most_letters, ariaLabel: question, ...plain });
    const form = h("form.typed", field, h("button", say("next")));
    async function respond(onset, signal) {
      field.value = "";
      field.focus({ preventScroll: true });
      const response = await confirmed(form, () => field.value.trim(), onset, signal);
      return { ...response, rating: field.value };
    }
    return { content: form, how: say("tip_type"), respond };
  },
};

/** A prompt's `element`, with `pose(word, question)`, which writes its question. */
export function prompt(given) {
  const { content, ...rest } = KINDS[given.kind](given);
  const asking = h("p.question");
  const pose = (word, question = given.question) =>
    asking.replaceChildren(...question.split("{word}").flatMap((text, at) => (at ? [h("strong", word), text] : [text])));
  return { element: h("div.prompt", asking, content), pose, ...rest };
}
