const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const count = data.files.length;
const allRows = data.files.map((_, row) => row);
const PAGE_ROWS = 50;
const OVERVIEW = ["blank_space", "tone_mean", "rms_contrast", "saturation_mean", "hue_entropy",
  "edge_density", "fourier_slope_redies", "fractal_2d", "balance"];

// Values come as 32-bit floats, one feature after another.
const encoded = atob(data.values);
const bytes = new Uint8Array(encoded.length);
for (let i = 0; i < bytes.length; i++) bytes[i] = encoded.charCodeAt(i);
const features = data.features.map((feature, i) =>
  ({ ...feature, values: new Float32Array(bytes.buffer, 4 * i * count, count) }));

const groups = new Map();
const overview = features.filter((feature) => OVERVIEW.includes(feature.name));
if (overview.length > 2) groups.set("overview", overview);
for (const feature of features) groups.set(feature.family, [...groups.get(feature.family) ?? [], feature]);

/** An element. Strings among the children become text, never markup. */
function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.onclick = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

function format(value) {
  if (value === null || Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  const text = size >= 1000 ? Math.round(value).toLocaleString("en")
    : size && size < 0.001 ? value.toExponential(2) : value ? value.toPrecision(3) : "0";
  return text.replaceAll("-", "−");
}

/** The rows that have a value, from lowest to highest. */
function ordered(feature) {
  const { values } = feature;
  return feature.order ??= allRows.filter((row) => !Number.isNaN(values[row])).sort((a, b) => values[a] - values[b]);
}

function valueWithRank(feature, row) {
  const value = feature.values[row];
  if (Number.isNaN(value) || count < 2) return [format(value)];
  const sorted = feature.sorted ??= feature.values.toSorted().filter((other) => !Number.isNaN(other));
  const rank = (sorted.indexOf(value) + sorted.lastIndexOf(value) + 1) / 2;
  return [format(value), el("span", { class: "rank", style: `--rank: ${100 * rank / sorted.length}%` })];
}

function thumbnail(row, ...caption) {
  const image = el("img", { src: data.views[row].thumbnail, alt: caption.length ? "" : data.files[row] });
  return el("button", { class: "thumb", title: data.files[row], onclick: () => openPicture(row) }, image, caption);
}

function bars(heights, label) {
  const tallest = Math.max(...heights);
  return el("div", { class: "bars", role: "img", "aria-label": label },
    heights.map((height) => el("i", { style: `height: ${height ? Math.max(2, 100 * height / tallest) : 0}%` })));
}

/** A row of buttons of which one is pressed. */
function tabs(container, names, show) {
  const buttons = names.map((name, index) => el("button", {
    class: "chip",
    onclick() {
      buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === index));
      show(index);
    },
  }, name));
  container.append(...buttons);
  buttons[0]?.click();
}

// The table

const view = { sort: null, direction: 1, page: 0, only: null };
const compareNames = new Intl.Collator(undefined, { numeric: true }).compare;
const byName = allRows.toSorted((a, b) => compareNames(data.files[a], data.files[b]));

function visibleRows() {
  const wanted = byId("search").value.trim().toLowerCase();
  const rows = [...view.sort ? ordered(view.sort) : byName];
  if (view.direction < 0) rows.reverse();
  const empty = view.sort ? allRows.filter((row) => Number.isNaN(view.sort.values[row])) : [];
  return rows.concat(empty).filter((row) =>
    data.files[row].toLowerCase().includes(wanted) && (!view.only || view.only.labels[row] === view.only.label));
}

function heading(feature) {
  const name = feature?.name ?? "file";
  const sorted = view.sort === feature ? (view.direction > 0 ? "ascending" : "descending") : undefined;
  const onclick = () => {
    showTable({ sort: feature, direction: sorted ? -view.direction : 1 });
    byId("table").querySelector("[aria-sort] button").focus({ preventScroll: true });
  };
  return el("th", { class: feature ? "number" : undefined, scope: "col", "aria-sort": sorted, title: feature?.meaning },
    el("button", { onclick }, name));
}

function showTable(changes) {
  Object.assign(view, { page: 0 }, changes);
  const columns = groups.get(byId("columns").value) ?? [];
  const rows = visibleRows();
  const start = view.page * PAGE_ROWS;
  const shown = rows.slice(start, start + PAGE_ROWS);
  byId("table").replaceChildren(
    el("thead", {}, el("tr", {}, [null, ...columns].map(heading))),
    el("tbody", {}, shown.map((row) => el("tr", {},
      el("td", {}, thumbnail(row, data.files[row])),
      columns.map((feature) => el("td", { class: "number" }, valueWithRank(feature, row)))))));
  byId("table-frame").scrollTop = 0;
  byId("position").textContent = shown.length
    ? `${start + 1}–${start + shown.length} of ${rows.length.toLocaleString("en")}` : "No picture matches";
  byId("previous").disabled = !start;
  byId("next").disabled = start + PAGE_ROWS >= rows.length;
  byId("class-filter").hidden = !view.only;
  byId("class-filter").textContent = view.only ? `${view.only.name}, class ${view.only.label} ×` : "";
}

// One picture

const panel = (content, caption, kind) => el("figure", { class: kind }, content, el("figcaption", {}, caption));

function gaborSheet(source) {
  const labels = (numbers, unit, kind) => el("div", { class: kind }, numbers.map((n) => el("span", {}, `${n}${unit}`)));
  return el("div", { class: "sheet" }, el("span", {}), labels(data.wavelengths, " px"), labels(data.angles, "°", "down"),
    el("img", { src: source, alt: "Gabor responses" }));
}

function closeUp(row) {
  const views = data.views[row];
  const tones = views.tones && panel(bars(views.tones, "Tone histogram"), "Tone histogram, from black to white", "tones");
  const picture = el("div", {}, panel(el("img", { src: views.preview ?? views.thumbnail, alt: data.files[row] }), ""), tones);
  const inside = views.quadtree ? [
    panel(el("img", { src: views.quadtree, alt: "Quadtree" }), "Quadtree. The blue cells are blank space."),
    panel(gaborSheet(views.gabor), "Gabor responses by wavelength and angle. Lighter is stronger."),
  ] : el("p", { class: "muted" }, "For this picture's quadtree and Gabor responses, make a report of it alone.");
  return [
    el("h3", {}, data.files[row]),
    data.notes[row] ? el("p", { class: "notice" }, `Undefined. ${data.notes[row]}.`) : "",
    el("div", { class: "panels" }, picture, inside),
    el("details", {}, el("summary", {}, `All ${features.length} values`), el("div", { class: "facts" }, features.map((feature) =>
      el("div", { title: feature.meaning }, feature.name, el("span", { class: "number" }, valueWithRank(feature, row)))))),
  ];
}

function openPicture(row) {
  byId("dialog-body").replaceChildren(...closeUp(row));
  byId("dialog").showModal();
}

// Distributions

function distribution(feature) {
  const order = ordered(feature);
  const card = el("div", { class: "card" }, el("h3", {}, feature.name),
    el("p", { class: "muted" }, `${feature.meaning}. Range: ${feature.range}.`));
  if (!order.length) {
    card.append("No picture has this value.");
    return card;
  }
  const [low, middle, high] = [0, order.length >> 1, -1].map((at) => feature.values[order.at(at)]);
  const median = order.length % 2 ? middle : (middle + feature.values[order[order.length / 2 - 1]]) / 2;
  const heights = Array(Math.min(48, 6 + Math.round(1.5 * Math.sqrt(order.length)))).fill(0);
  for (const row of order) {
    const share = high > low ? (feature.values[row] - low) / (high - low) : 0.5;
    heights[Math.min(heights.length - 1, Math.floor(share * heights.length))]++;
  }
  const slots = (positions) => positions.map((at) => // among few pictures, none stands at both ends
    Math.abs(at + 0.5) <= order.length / 2 ? thumbnail(order.at(at)) : el("span", {}));
  card.append(
    bars(heights, `Histogram of ${feature.name}`),
    el("div", { class: "ends muted" }, [`lowest ${format(low)}`, `median ${format(median)}`, `highest ${format(high)}`]
      .map((text) => el("span", {}, text))),
    el("div", { class: "extremes" }, slots([0, 1, 2]), el("span", {}, "…"), slots([-3, -2, -1])));
  return card;
}

// Classes

function classCard(found) {
  const quality = found.sizes.length > 1
    ? `Silhouette ${found.silhouette.toFixed(2)} (by chance ${found.chance?.toFixed(2) ?? "–"}), stability ${found.stability.toFixed(2)}. ` : "";
  const members = (rows, index) => {
    const onclick = () => {
      byId("search").value = "";
      showTable({ only: { ...found, label: index + 1 } });
      byId("pictures").scrollIntoView();
    };
    return el("div", { class: "members" },
      el("div", {}, el("strong", {}, `Class ${index + 1}`),
        el("button", { class: "chip", onclick }, `See all ${found.sizes[index].toLocaleString("en")}`)),
      rows.map((row) => thumbnail(row)));
  };
  return [
    el("h3", {}, `Classes by ${found.name} `, el("span", { class: "badge" }, found.verdict)),
    el("p", { class: "muted" }, `${quality}Each class shows its most typical pictures.`),
    ...found.typical.map(members),
  ];
}

const groupNames = [...groups.keys()];
byId("columns").append(...groupNames.map((name) => el("option", {}, name)));
byId("columns").onchange = () => showTable({ page: view.page });
byId("search").oninput = () => showTable({});
byId("previous").onclick = () => showTable({ page: view.page - 1 });
byId("next").onclick = () => showTable({ page: view.page + 1 });
byId("class-filter").onclick = () => showTable({ only: null });
byId("dialog").onclick = ({ target, offsetX, offsetY }) => {
  const outside = offsetX < 0 || offsetY < 0 || offsetX > target.offsetWidth || offsetY > target.offsetHeight;
  if (target === byId("dialog") && outside) target.close();
};
showTable({});
byId("close-up-card").append(...closeUp(0));
tabs(byId("families"), groupNames, (index) =>
  byId("histograms").replaceChildren(...groups.get(groupNames[index]).map(distribution)));
if (data.classes.length) {
  tabs(byId("class-families"), data.classes.map((found) => `${found.name} · ${found.sizes.length}`), (index) =>
    byId("class-card").replaceChildren(...classCard(data.classes[index])));
}
