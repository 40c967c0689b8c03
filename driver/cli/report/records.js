
"use strict";
// How a record is shown: its text, its photo or its histogram. Users' text only enters text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function recordAt(side, row) {
  // New records also stand on the right side, after the known ones.
  if (side === 1 && row >= (data.firstMirrored ?? Infinity)) return recordAt(0, row - data.firstMirrored);
  const record = data.records[side][row] ?? {};
  return { ...record, id: record.id ?? `row ${row}` };
}

// `others` are shown beside it, so that differences stand out and drawings share a scale.
function showRecord(record, others) {
  const view = element("div", "record");
  if (record.picture) view.append(photo(record));
  else if (record.histogram) view.append(drawing(record.histogram, others));
  else if (record.differences?.count) view.append(passages(record.differences));
  else if (record.differences) view.append(markedText(record.text));
  else if (record.text) view.append(markedText(record.text, others[0]?.text));
  view.append(element("div", "id", element("bdi", "", record.id)));
  if (record.picture) view.append(element("div", "size", sizes(record.picture)));
  return view;
}

function markedText(text, other) {
  const split = (whole) => whole.split(/([\p{L}\p{M}\p{N}]+)/u);
  const shared = new Set(split((other ?? text).toLowerCase()));
  const isNew = (part, at) => at % 2 === 1 && !shared.has(part.toLowerCase());
  const parts = split(text).map((part, at) => (isNew(part, at) ? element("mark", "", part) : part));
  return element("div", "text", element("bdi", "", ...parts));
}

// The first places where a long text has words that its partner lacks.
function passages({ passages: first, count }) {
  const parts = first.flatMap(([before, words, after]) => [`… ${before} `, element("mark", "", words), ` ${after} `]);
  const rest = count > first.length ? `… and ${(count - first.length).toLocaleString("en-US")} more` : "…";
  return element("div", "text passages", element("bdi", "", ...parts, rest));
}

function sizes({ width, height, bytes }) {
  return `${width} × ${height} pixels, ${bytes.toLocaleString("en-US")} bytes`;
}

function photo({ id, picture: { uri, width, height } }) {
  const scale = Math.min(128 / width, 80 / height);
  const size = { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
  return Object.assign(element("img"), { src: uri, alt: id }, size);
}

// Each bin's start and length along an axis of a drawing that is 1 long.
function extents(places) {
  const sorted = [...new Set(places)].sort((a, b) => a - b);
  const span = sorted.at(-1) - sorted[0];
  const gap = Math.min(span || 1, ...sorted.slice(1).map((place, at) => place - sorted[at]));
  const length = Math.max(gap, span / 96);
  return places.map((place) => [(place - sorted[0]) / (span + length), length / (span + length)]);
}

const binAxes = data.binPlaces?.[0].map((_, axis) => extents(data.binPlaces.map((bin) => bin[axis])));

function box([x, width], [y, height]) {
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

// Bins on a plane make a heat map, and any others a bar each.
function drawing([largest, levels], others) {
  const top = Math.max(largest, ...others.map((other) => other.histogram?.[0] ?? 0));
  const heights = levels.map((level) => (level / 255) * (largest / top));
  const frame = { viewBox: "0 0 1 1", preserveAspectRatio: "none", fill: "currentColor", role: "img" };
  const ground = shape("rect", { width: 1, height: 1, opacity: 0.08 });
  if (binAxes?.length !== 2) {
    const across = binAxes?.[0] ?? extents(levels.map((_, bin) => bin));
    const d = heights.map((height, bin) => box(across[bin], [1 - height, height])).join("");
    return shape("svg", { ...frame, width: "100%", height: 52 }, ground, shape("path", { d }));
  }
  const shades = Array(17).fill("");
  heights.forEach((height, bin) => (shades[Math.round(height * 16)] += box(binAxes[1][bin], binAxes[0][bin])));
  const paths = shades.map((d, shade) => shape("path", { d, opacity: shade / 16 }));
  return shape("svg", { ...frame, width: 76, height: 76, "shape-rendering": "crispEdges" }, ground, ...paths);
}
