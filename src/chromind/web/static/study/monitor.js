// The experimenter's view of a running study.

import { ask, byId, h, sleep } from "../dom.js";

const EVERY_MS = 1500;
const start = `${document.body.dataset.url || location.origin}/`;
const dialog = document.querySelector("dialog");

async function call(method, path) {
  const response = await fetch(`/admin/api/${path}`, { method });
  if ([401, 403].includes(response.status)) location.reload(); // signed out: show no data any more
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function question(heading, text, ...rest) {
  dialog.firstChild.replaceChildren(h("h2", heading), h("p", text), ...rest);
  return ask(dialog);
}

/** An action on a participant, whose failure is told. */
const action = (label, act, name) => h("button.link", label, { onclick: () => act(name).catch(tell) });

const tell = (error) => question("That did not work", explain(error), closing());
const explain = (error) => (error instanceof TypeError ? "The server cannot be reached." : error.message);
const closing = () => h("div.actions", h("button", "Close"));
const choice = (button) => h("div.actions", h("button", { autofocus: true }, "Cancel"), button);

async function withdraw(name) {
  const text = "All their data will be deleted, for good. Exports and backups made earlier still hold them.";
  if (await question(`Withdraw ${name}?`, text, choice(h("button.danger", { value: "yes" }, "Delete their data")))) {
    await call("DELETE", `participants/${name}`);
    await refresh();
  }
}

async function newLink(name) {
  const text = "It lets them go on in another browser. The one that they used until now is locked out.";
  if (!(await question(`A new link for ${name}?`, text, choice(h("button.primary", { value: "yes" }, "Make a link"))))) return;
  const { link } = await call("POST", `participants/${name}/key`);
  const field = h("input", { type: "text", readOnly: true, value: start + link, ariaLabel: "Link" });
  field.onfocus = () => field.select();
  await question(`The link for ${name}`, "Send it only to them.", field, closing());
}

function ago(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= size) ?? [];
  return size ? `${Math.floor(seconds / size)} ${unit} ago` : "just now";
}

const badge = ({ status }) => h(`span.badge.${{ finished: "good", active: "live", idle: "idle" }[status]}`, status);
const bar = ({ progress }) => h("progress", { value: progress, ariaLabel: "Progress" });

const row = (person) =>
  h(
    "tr",
    h("td", h("strong", person.name)),
    h("td", badge(person)),
    h("td", bar(person)),
    h("td.number", person.trials),
    h("td.number", person.minutes.toFixed(1)),
    h("td", person.trials ? ago(person.idle_s) : "none yet"),
    h("td", person.prolific_id ?? "–"),
    h("td.number", action("New link", newLink, person.name), action("Withdraw", withdraw, person.name)),
  );

function watched(person, pictures) {
  const images = pictures.map((name) => h("img", { src: `/admin/api/picture?${new URLSearchParams({ name })}`, alt: "" }));
  return h("section.card", h("header", h("strong", person.name), badge(person)), h("div.designs", images), bar(person));
}

/** Redraw only the children that changed, so that focus stays and pictures do not flicker. */
function update(parent, items) {
  const old = new Map([...parent.children].map((child) => [child.stamp, child]));
  const children = items.map(([stamp, draw]) => old.get(stamp) ?? Object.assign(draw(), { stamp }));
  const kept = new Set(children);
  for (const child of old.values()) if (!kept.has(child)) child.remove();
  children.forEach((child, at) => parent.children[at] === child || parent.insertBefore(child, parent.children[at]));
}

function notify(notices) {
  const shown = notices.filter(Boolean);
  update(byId("notices"), shown.map(([text, good]) => [text, () => h(good ? "p.notice.good" : "p.notice", text)]));
}

async function refresh() {
  const { participants, watched: glimpses, withdrawn, problem, unapplied, tracker, markers } = await call("GET", "overview");
  notify([
    problem && [`Data cannot be stored, and participants are waiting. ${problem}`],
    unapplied && [unapplied],
    tracker && (tracker.problem ? [tracker.problem] : ["The eye tracker is sending samples.", true]),
    markers && (markers.recorder ? ["A recorder is taking the markers.", true] : ["No recorder is taking the markers."]),
  ]);
  const having = (status) => participants.filter((person) => person.status === status).length;
  const counts = { active: having("active"), idle: having("idle"), finished: having("finished"), withdrawn };
  counts["trials saved"] = participants.reduce((sum, person) => sum + person.trials, 0);
  const count = (label, n) => h("div.card", h("strong", n.toLocaleString("en")), h("span.muted", label));
  update(byId("counts"), Object.entries(counts).map(([label, n]) => [label + n, () => count(label, n)]));
  byId("nobody").hidden = !(byId("people").hidden = !participants.length);
  const stamp = (person) => [person.name, person.trials, person.status, ago(person.idle_s)].join();
  update(byId("rows"), participants.map((person) => [stamp(person), () => row(person)]));
  const recent = participants.filter((person) => person.name in glimpses);
  update(byId("watched"), recent.map((person) => [stamp(person), () => watched(person, glimpses[person.name])]));
}

history.replaceState(null, "", location.pathname); // the token is in a cookie now
byId("sign-out").onclick = () => call("DELETE", "session").then(() => location.reload(), tell);
Object.assign(byId("link"), { href: start, textContent: start });
document.body.style.setProperty("--background", document.body.dataset.background);
for (;;) {
  await refresh().catch((error) => notify([[explain(error)]]));
  await sleep(EVERY_MS);
}
