// A page of the study's own questions, before or after the trials.

import { h } from "../dom.js";
import { paragraphs, show } from "./pages.js";
import { say, study } from "./study.js";

const ticked = (inputs) => inputs.filter((input) => input.checked).map((input) => input.value);

function boxes(type, { name, required }, values) {
  // A radio button cannot be unticked, so an optional question has one for no answer.
  const all = type === "radio" && !required ? [...values, ""] : values;
  const inputs = all.map((value) => h("input", { type, name, value }));
  return [inputs, inputs.map((input) => h("label", input, h("span", input.value || say("no_answer"))))];
}

/** A number with a point or a comma, or NaN. The study's language settles what 1,750 means. */
function typedNumber(text) {
  const plain = text.normalize("NFKC").trim().replace("−", "-").replace("٫", ".")
    .replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16);
  const usesComma = (0.5).toLocaleString(study.language).includes(",");
  const grouped = usesComma ? /^-?[1-9]\d{0,2}([. ]\d{3})+(,\d+)?$/ : /^-?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?$/;
  const bare = (grouped.test(plain) ? plain.replace(usesComma ? /[. ]/g : /[, ]/g, "") : plain).replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)$/.test(bare) ? Number(bare) : NaN;
}

/** For each kind: its `content`, and `read()`, which gives the answer or null. */
const KINDS = {
  choice(question) {
    const [inputs, labels] = boxes("radio", question, question.options);
    return { content: h("div.options", labels), read: () => ticked(inputs)[0] || null };
  },
  choices(question) {
    const [inputs, labels] = boxes("checkbox", question, question.options);
    const content = [h("p.muted", say("tick_all")), h("div.options", labels)];
    return { content, read: () => (ticked(inputs).length ? ticked(inputs) : null) };
  },
  scale(question) {
    const { points, low, high } = question;
    const [inputs, labels] = boxes("radio", question, Array.from({ length: points }, (_, index) => index + 1));
    const ends = h("div.ends", h("span", low), h("span", high));
    const content = [h("div.steps", labels.slice(0, points)), ends, h("div.options", labels.slice(points))];
    return { content, read: () => Number(ticked(inputs)[0]) || null };
  },
  number({ text, min, max }) {
    // A field of type "number" would drop the comma from 1,75 in a browser that is set to English.
    const inputMode = (min ?? -1) < 0 ? "text" : "decimal"; // a phone's digits have no minus
    const input = h("input.number", { type: "text", inputMode, autocomplete: "off", maxLength: 20, ariaLabel: text });
    const read = () => (input.value.trim() ? typedNumber(input.value) : null);
    const problem = () => {
      if (Number.isNaN(read())) return say("number_needed");
      if (read() === null) return null;
      if (read() < (min ?? -Infinity)) return say("number_too_low", { least: min });
      return read() > (max ?? Infinity) ? say("number_too_high", { most: max }) : null;
    };
    return { content: input, read, problem };
  },
  text({ text }, maxLength) {
    const area = h("textarea", { rows: 3, maxLength, ariaLabel: text });
    return { content: area, read: () => area.value.trim() || null };
  },
};

function field(question, mostLetters) {
  const { content, read, problem } = KINDS[question.kind](question, mostLetters);
  const warning = h("p.notice", { hidden: true });
  warning.setAttribute("role", "alert");
  const optional = !question.required && h("p.muted", say("optional"));
  const element = h("fieldset", h("legend", paragraphs(question.text)), optional, content, warning);
  // The browser's own messages would be in its language, not the study's.
  const check = () => {
    warning.textContent = problem?.() ?? (question.required && read() === null ? say("answer_needed") : "");
    return (warning.hidden = !warning.textContent);
  };
  element.oninput = () => warning.hidden || check();
  return { name: question.name, element, read, check };
}

/** Show the step's questions, and give what the server is to be sent. */
export function askQuestions({ page, questions, most_letters }) {
  const fields = questions.map((question) => field(question, most_letters));
  const button = h("button.primary", say("continue"));
  const form = h("form.questions", { noValidate: true }, fields.map((one) => one.element), h("div.actions", button));
  show("questions", say(page === "before" ? "questions_before" : "questions_after"), form);
  return new Promise((resolve) => {
    // Enter in a field would send the page before its optional questions were seen.
    form.onkeydown = (event) => void (event.key === "Enter" && event.target.matches("input") && event.preventDefault());
    form.onsubmit = (event) => {
      event.preventDefault();
      const [wrong] = fields.filter((one) => !one.check());
      if (wrong) {
        wrong.element.querySelector("input, textarea").focus();
        return wrong.element.scrollIntoView({ block: "nearest" });
      }
      button.disabled = true;
      resolve({ page, answers: Object.fromEntries(fields.map((one) => [one.name, one.read()])) });
    };
  });
}
