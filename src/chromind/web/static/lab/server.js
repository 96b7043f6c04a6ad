// Asking the lab's server, and following its long work.

import { h } from "../dom.js";

const FAULT = "This is a fault in Chromind. The lab's terminal says where.";

/** Something that the user should be told. Any other error is a fault in the page. */
export class Problem extends Error {}

/** The server's answer to what it cannot use. */
export class Refusal extends Problem {}

export class Unsendable extends Problem {
  constructor(file, cause) {
    super(`${pathOf(file)}: ${cause}.`, { cause });
  }
}

/** A file's name, after the folders that it was dropped or chosen with. */
export const pathOf = (file) => file.path || file.webkitRelativePath || file.name;

async function send(url, options) {
  const headers = { ...options.headers, "X-Workspace": document.body.dataset.workspace };
  const response = await fetch(url, { ...options, headers }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Problem("The lab does not answer. Start chromind lab again, and open its new link.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new (response.status === 422 ? Refusal : Problem)(detail ?? FAULT);
}

const request = (path, body, method = body ? "POST" : "GET") =>
  send(`/api/${path}`, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });

export const call = async (...parts) => (await request(...parts)).json();

export async function upload(kind, file, query = {}, signal = null) {
  const most = Number(document.body.dataset.mostBytes);
  if (file.size > most) throw new Unsendable(file, `it is over ${most / 1e6} MB. Make it smaller first`);
  await Promise.resolve().then(() => file.slice(0, 1).arrayBuffer()).catch(() => {
    throw new Unsendable(file, "it could not be opened");
  });
  const url = `/upload/${kind}?${new URLSearchParams({ name: pathOf(file), ...query })}`;
  return (await send(url, { method: "POST", body: file, signal })).json();
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function download(path, body) {
  const response = await request(path, body);
  save(await response.blob(), response.headers.get("Content-Disposition").match(/"(.*)"/)[1]);
}

let starting = Promise.resolve();

/** Give a new job's id. Jobs start in the order asked, since each cancels the one before. */
export async function startJob(path, body = {}) {
  const start = () => call(path, body);
  return (await (starting = starting.then(start, start))).job;
}

/** Call `onNews` with each state of a job and its new parts, until it has really ended. Gives done or cancelled. */
export async function follow(job, signal, onNews) {
  for (let seen = 0; ; ) {
    if (signal.aborted) await call(`jobs/${job}`, undefined, "DELETE");
    const state = await call(`jobs/${job}?seen=${seen}`);
    if (state.status === "failed") throw new Problem(state.detail ?? FAULT);
    seen += state.parts.length;
    await onNews(state);
    if (state.status !== "running") return state.status;
  }
}
