// Asking the lab's server, and following its long work.

import { h } from "../dom.js";

/** Something that the user should be told. Any other error is a fault in the page. */
export class Problem extends Error {}

async function send(url, options) {
  const response = await fetch(url, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Problem("The lab does not answer. Start chromind lab again, and open its new link.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  // The lab completes words as they are typed, so it needs no command to list them.
  const plain = detail?.replace(/ `chromind palette words`.*/, "");
  throw new Problem(plain ?? "This is a fault in Chromind. The lab's terminal says where.");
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

/** Start a job and show it on a meter. Gives its last state: done with a result, or cancelled. */
export async function runJob(path, body, meter) {
  const { signal } = meter;
  const { job } = await call(path, body);
  for (;;) {
    if (signal.aborted) {
      await call(`jobs/${job}`, undefined, "DELETE");
      return { status: "cancelled" };
    }
    const state = await call(`jobs/${job}`);
    if (signal.aborted) continue;
    if (state.status === "failed") throw new Problem(state.detail);
    if (state.status !== "running") return state;
    meter.show(state.label || undefined, state.done, state.total);
  }
}
