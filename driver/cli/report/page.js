
// The sections of the page.

const byId = (id) => document.getElementById(id);
const commas = (number) => number.toLocaleString("en-US");
const counted = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const counts = data.bands.map((band) => band.pairs);
const allPairs = (data.top ? "the best " : "") + counted(sum(counts), data.links ? "link" : "pair");
const lastBand = data.thresholds.length - 1;

function showHeader() {
  const inputs = data.inputs.join(" against ");
  document.title = `${inputs}: simjoin report`;
  byId("measure").append(`simjoin report · ${data.measure}`);
  byId("inputs").append(inputs);
  byId("outcome").append(data.outcome[0].toUpperCase() + data.outcome.slice(1));
  if (data.mostRepeated.length === 0) return;
  const name = ({ text, count, is_exact }) => `“${text}” (${commas(count)}${is_exact ? "" : "+"})`;
  byId("repeated").hidden = false;
  byId("repeated").append(`Most repeated: ${data.mostRepeated.map(name).join(", ")}. `);
  byId("repeated").append("If one is a placeholder, pass it to ", element("code", "", "--ignore-value"), ".");
}

function column(share, title) {
  const bar = element("div", "bar");
  bar.style.height = share > 0 ? `max(2px, ${Math.min(share, 1) * 100}%)` : "0";
  bar.classList.toggle("clipped", share > 1);
  return Object.assign(element("div", "", bar), { title });
}

function showHistogram() {
  // Perfect matches often outnumber the rest by far, and would flatten them.
  const tallestOther = Math.max(...counts.slice(1), 0);
  const isClipped = tallestOther > 0 && counts[0] > 3 * tallestOther;
  const top = isClipped ? 1.25 * tallestOther : Math.max(...counts);
  counts.forEach((count, band) => {
    const range = band === 0 ? "at" : `from ${data.thresholds[band - 1]} to`;
    const bar = column(count / top, `${counted(count, "pair")} ${range} ${data.thresholds[band]}`);
    if (band === counts.indexOf(Math.max(...counts)) || (isClipped && band > 4 && band === counts.lastIndexOf(tallestOther))) {
      const peak = element("span", band > lastBand / 2 ? "peak from-right" : "peak", commas(count));
      peak.style.bottom = `${Math.min(count / top, 1) * 100}%`;
      bar.append(peak);
    }
    byId("histogram").append(bar);
  });
  const every = lastBand > 25 ? 10 : 5;
  data.thresholds.forEach((threshold, band) => {
    if (band !== lastBand && (band % every !== 0 || lastBand - band < every / 2)) return;
    const tick = element("span", "", brief(threshold));
    tick.style.left = `${((band + 0.5) / counts.length) * 100}%`;
    byId("axis").append(tick);
  });
  if (data.repeats > 0) {
    byId("histogram-note").append(`Pairs are of distinct records, without the ${counted(data.repeats, "repeat")}.`);
  }
  if (data.unlisted) {
    const records = counted(data.unlisted, "record");
    byId("histogram-note").append(` The pairs of ${records} that --unique removed from large groups were not all listed.`);
  }
}

// Enough digits to tell neighbouring thresholds apart.
function brief(score) {
  const step = Math.abs(data.thresholds[1] - data.thresholds[0]) || 0.01;
  const decimals = Math.min(Math.max(Math.ceil(-Math.log10(step) + 0.99), 0), 20);
  return String(Number(score.toFixed(decimals)));
}

function showPair({ left: leftRow, right: rightRow, score }) {
  const [left, right] = [recordAt(0, leftRow), recordAt(data.rightSide, rightRow)];
  [left.differences, right.differences] = data.differences[`${leftRow} ${rightRow}`] ?? [];
  const views = left.curves ? [showCurves([left, right])] : [showRecord(left, [right]), showRecord(right, [left])];
  const view = element("div", "pair", element("div", "score", brief(score)), ...views);
  if (data.arePhotos && data.groups) {
    const isRejected = data.keptApart.some(([one, other]) => one === leftRow && other === rightRow);
    view.classList.toggle("rejected", isRejected);
    view.append(element("div", "verdict", isRejected ? "Rejected: not grouped as copies" : "Confirmed as copies"));
  }
  return view;
}

function showPicker() {
  // A pair of photos within the threshold is only a candidate for a group.
  const [keeps, isKept] = data.arePhotos ? ["finds", "candidates"] : ["keeps", "kept"];
  const [samples, slider, histogram] = ["samples", "slider", "histogram"].map(byId);
  const bestFirst = (a, b) => (data.isDistance ? a.score - b.score : b.score - a.score);
  const bands = data.bands.map(({ examples }) => element("div", "", ...examples.sort(bestFirst).map(showPair)));
  const cut = Object.assign(element("div"), { id: "cut" });
  samples.append(...bands);

  function pick(chosen) {
    const [kept, threshold] = [sum(counts.slice(0, chosen + 1)), data.thresholds[chosen]];
    slider.value = chosen;
    slider.setAttribute("aria-valuetext", threshold);
    byId("flag").textContent = `-t ${threshold}`;
    byId("kept").textContent = `${keeps} ${commas(kept)} of ${allPairs}`;
    for (const views of [bands, [...histogram.children]]) {
      views.forEach((view, band) => view.classList.toggle("dropped", band > chosen));
    }
    cut.textContent = chosen === lastBand ? `▲ ${isKept} at ${threshold}, where this run stopped` : `▲ ${isKept} at ${threshold}   ▼ dropped`;
    bands[chosen].after(cut);
    samples.scrollTop = cut.offsetTop - samples.clientHeight * 0.55;
  }

  // The slider's thumb stands under the middle of its bar.
  slider.style.width = `calc(${100 - 100 / counts.length}% + 16px)`;
  slider.max = lastBand;
  slider.hidden = lastBand === 0;
  slider.addEventListener("input", () => pick(Number(slider.value)));
  const pickPointed = (event) => {
    const { left, width } = histogram.getBoundingClientRect();
    const band = Math.floor(((event.clientX - left) / width) * counts.length);
    if (event.buttons === 1) pick(Math.min(Math.max(band, 0), lastBand));
  };
  histogram.addEventListener("pointerdown", pickPointed);
  histogram.addEventListener("pointermove", pickPointed);
  pick(lastBand);
}

function showLinks() {
  if (!data.review) return;
  const { weakest, unclear } = data.review;
  const showRivals = (rivals) => element("div", "rivals", ...rivals.map(showPair));
  byId("links-section").hidden = false;
  byId("weakest").append(...weakest.map(showPair));
  byId("unclear-note").append(`${commas(unclear.length)} of ${commas(data.links.unclear)} dropped, each above its rival`);
  byId("unclear").append(...unclear.map(showRivals));
}

function showGroup({ size, members: rows }) {
  const seen = new Set();
  const isNew = (record) => !record.text || (!seen.has(record.text) && seen.add(record.text));
  const members = rows.map((row) => recordAt(0, row)).filter(isNew).slice(0, 6);
  const isDrawn = members[0].picture || members[0].histogram;
  const views = members[0].curves ? [showCurves(members)] : members.map((member) => showRecord(member, members));
  const list = element("div", isDrawn ? "members drawn" : "members", ...views);
  if (data.arePhotos) {
    const mark = (view, place) => view.append(place === 0 ? element("div", "fate kept", "kept") : element("div", "fate", "copy"));
    [...list.children].forEach(mark);
  }
  const rest = size > members.length ? [element("p", "note", `and ${commas(size - members.length)} more`)] : [];
  return element("div", "card", element("h3", "", counted(size, "record")), list, ...rest);
}

function showGroups() {
  if (!data.groups?.length) return;
  const rule = data.isTransitive ? "members are linked by chains of matches" : "each member matches the first";
  byId("groups-section").hidden = false;
  byId("groups-note").append(`${data.top ? `among ${allPairs}` : `at ${data.thresholds[lastBand]}`}; ${rule}`);
  byId("groups").append(...data.groups.map(showGroup));
}

function showFunnel() {
  const most = Math.max(1, ...data.funnel.map(([, count]) => count));
  for (const [step, count] of data.funnel) {
    const bar = element("div", "bar");
    bar.style.width = `${(Math.log1p(count) / Math.log1p(most)) * 100}%`;
    byId("funnel").append(element("span", "", step), bar, element("span", "", commas(count)));
  }
}

function showLoad() {
  const { reducers, mean, bars } = data.load;
  const seconds = (amount) => `${Number(amount.toPrecision(2))} s`;
  byId("load").append(...bars.map((amount) => column(amount / bars[0], seconds(amount))));
  let note = "No reducer had any records.";
  if (reducers === 1) note = `One reducer, which took ${seconds(mean)}.`;
  if (reducers > 1) {
    note = `${commas(reducers)} reducers. The busiest took ${seconds(bars[0])}, ${(bars[0] / mean).toFixed(1)} times the mean.`;
  }
  byId("load-note").append(note);
}

showHeader();
if (sum(counts) > 0) {
  showHistogram();
  showPicker();
} else {
  byId("picker").hidden = true;
  byId("no-pairs").hidden = false;
}
showLinks();
showGroups();
showFunnel();
showLoad();
