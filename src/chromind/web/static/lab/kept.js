// A list of what the workspace keeps: to open, to rename and to delete.

import { ask, byId, h } from "../dom.js";
import { call } from "./server.js";
import { fill, icon } from "./widgets.js";

export const newKey = () => crypto.randomUUID().replaceAll("-", "");

export async function confirmDelete(what, consequence = "This cannot be undone.") {
  fill("deleting-title", `Delete ${what}?`);
  fill("deleting-text", consequence);
  return (await ask(byId("deleting"))) === "yes";
}

/** Gives the name that the user types, or nothing. */
export async function askName(title, name) {
  const field = byId("name-field");
  fill("name-title", title);
  field.value = name;
  const answer = ask(byId("name-dialog"));
  field.select();
  return (await answer) === "yes" && field.value.trim();
}

export class KeptList {
  /** `look` gives a record's picture and a line about it. `attempt` reports a problem. */
  constructor(kind, { look, open, attempt, onDelete }) {
    Object.assign(this, { kind, look, open, attempt, onDelete, section: byId(`kept-${kind}`), records: [] });
  }

  async refresh() {
    this.records = await call(`kept/${this.kind}`);
    const hadFocus = this.section.contains(document.activeElement);
    this.section.hidden = !this.records.length;
    this.section.querySelector("ul").replaceChildren(...this.records.map((record) => this.#item(record)));
    if (hadFocus) this.section.closest(".page").querySelector(this.records.length ? ".kept h2" : "h1").focus();
  }

  async keep(key, record) {
    await call(`kept/${this.kind}/${key}`, record, "PUT");
    await this.refresh();
  }

  #item(record) {
    const [picture, about] = this.look(record), path = `kept/${this.kind}/${record.id}`;
    const tool = (title, symbol, work) => h("button.tool", { type: "button", title, ariaLabel: `${title} ${record.name}`, onclick: () => this.attempt(work) }, icon(symbol));
    return h("li",
      h("button.open", { type: "button", title: record.name, onclick: () => this.open(record) }, picture, h("b", record.name), h("span.muted", about)),
      tool("Rename", "pencil", async () => {
        const name = await askName("Rename", record.name);
        if (!name) return;
        await call(path, { name }, "PATCH");
        await this.refresh();
      }),
      tool("Delete", "bin", async () => {
        if (!(await confirmDelete(`“${record.name}”`))) return;
        await call(path, undefined, "DELETE");
        await this.refresh();
        await this.onDelete?.(record);
      }));
  }
}

export const when = ({ saved }) => new Date(saved).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
