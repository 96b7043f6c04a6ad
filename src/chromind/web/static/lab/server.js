// Asking the lab's server, and following its long work.

import { h } from "../dom.js";

const FAULT = "This is a fault in Chromind. The lab's terminal says where.";

/** Something that the user should be told. Any other error is a fault in the page. */
export class Problem extends Error {}

async function send(url, options) {
  const response = await fetch(url, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Problem("The lab does not answer. Start chromind lab again, and open its new link.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Problem(detail ?? FAULT);
}

const request = (path, body, method = body ? "POST" : "GET") =>
  send(`/api/${path}`, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });

export const call = async (...parts) => (await request(...parts)).json();

export async function upload(kind, file, query = {}, signal = null) {
  const most = Number(document.body.dataset.mostBytes);
  if (file.size > most) throw new Problem(`${file.name}: it is over ${most / 1e6} MB. Scale it down first.`);
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Problem(`${file.name}: it could not be opened.`);
  });
  const url = `/upload/${kind}?${new URLSearchParams({ name: file.name, ...query })}`;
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

/** Call `onNews` with each state of a job and its new parts. Gives done or cancelled. */
export async function follow(job, signal, onNews) {
  for (let seen = 0; !signal.aborted; ) {
    const state = await call(`jobs/${job}?seen=${seen}`);
    if (signal.aborted) break;
    if (state.status === "failed") throw new Problem(state.detail ?? FAULT);
    seen += state.parts.length;
    await onNews(state);
    if (state.status !== "running") return state.status;
  }
  await call(`jobs/${job}`, undefined, "DELETE");
  return "cancelled";
}
