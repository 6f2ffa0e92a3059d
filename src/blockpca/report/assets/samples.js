// The figures with a point for each sample: the PCs, and influence.

const SAMPLES = DATA.samples;
const EVERYONE = range(SAMPLES.name.length);
const FITS = DATA.fits.map((fit) => ({ ...fit, pcs: fit.pcs.map(floats) }));
const COLOURINGS = DATA.colourings.map((colouring) => (
  colouring.values ? { ...colouring, values: floats(colouring.values) } : colouring
));
const STATUS = COLOURINGS.find((colouring) => colouring.is_status);
const STATUS_STYLES = {
  ok: { color: BLUE },
  outlier: { color: VERMILION, symbol: "diamond", size: 9 },
  related: { color: GREEN, symbol: "triangle-up" },
  low_call_rate: { color: ORANGE, symbol: "square" },
};
const SYMBOLS = ["circle", "square", "diamond", "cross", "triangle-up"];
const SMALL_GROUP = 50;
const MOST_FOUND = 20;

const statusOf = (i) => STATUS.labels[STATUS.codes[i]];
let found = [];

function describe(i, colouring) {
  const lines = [`<b>${plain(SAMPLES.name[i])}</b>`];
  for (const shown of COLOURINGS.filter((c) => c === colouring || c.is_population)) {
    const value = shown.values ? +shown.values[i].toPrecision(6) : shown.labels[shown.codes[i]];
    if (!shown.is_status && value !== "" && !Number.isNaN(value)) {
      lines.push(`${plain(shown.title)}: ${plain(String(value))}`);
    }
  }
  if (statusOf(i) !== "ok") lines.push(wrapped(`${words(statusOf(i))}: ${SAMPLES.reason[i] ?? ""}`));
  return lines.join("<br>");
}

function points(samples, x, y, colouring, more) {
  return {
    type: "scatter", mode: "markers", x: samples.map(x), y: samples.map(y), customdata: samples,
    hovertext: samples.map((i) => describe(i, colouring)), hoverinfo: "text", ...more,
  };
}

/** The members of each named group, then of all rarer groups together, then those with no value. */
function groupsOf(samples, { labels, named, codes }) {
  const groups = range(named + 2).map(() => []);
  for (const i of samples) groups[labels[codes[i]] ? Math.min(codes[i], named) : named + 1].push(i);
  return groups;
}

const groupId = (colouring, code) => `group${COLOURINGS.indexOf(colouring)}-${code}`;

/** Groups hidden through the legend must not thin the others. */
function notHidden(samples, colouring) {
  const hidden = (byId("pcs").data ?? []).filter((trace) => trace.visible === "legendonly");
  if (colouring.values || !hidden.length) return samples;
  const isShown = (_, code) => !hidden.some((trace) => trace.uid === groupId(colouring, code));
  return groupsOf(samples, colouring).filter(isShown).flat();
}

function groupStyle(colouring, code) {
  const label = colouring.labels[code];
  if (colouring.is_status) return STATUS_STYLES[label];
  if (code >= colouring.named) return { color: GREY, symbol: code > colouring.named ? "x" : "circle" };
  return {
    color: PALETTE[colouring.colours?.[code] ?? code], symbol: SYMBOLS[Math.floor(code / PALETTE.length)],
  };
}

/** One trace for each group, the largest underneath. Small groups are never thinned. */
function groupTraces(samples, drawn, x, y, colouring, marker) {
  const shown = groupsOf(drawn, colouring);
  const rare = colouring.labels.slice(colouring.named).filter(Boolean).length;
  return groupsOf(samples, colouring)
    .map((members, code) => ({ members, code }))
    .filter(({ members }) => members.length)
    .sort((a, b) => b.members.length - a.members.length)
    .map(({ members, code }) => {
      let label = colouring.labels[code];
      if (code >= colouring.named) label = code > colouring.named ? "no value" : `${count(rare)} others`;
      // An empty trace would lose its place in the legend.
      const some = shown[code].length ? shown[code] : [members[0]];
      return points(members.length <= SMALL_GROUP ? members : some, x, y, colouring, {
        name: `${plain(colouring.is_status ? words(label) : label, 24)} (${count(members.length)})`,
        uid: groupId(colouring, code),
        legendrank: code + 1, marker: { ...marker, ...groupStyle(colouring, code) },
      });
    });
}

function scaleTraces(drawn, x, y, colouring, marker) {
  const known = drawn.filter((i) => !Number.isNaN(colouring.values[i]));
  const unknown = drawn.filter((i) => Number.isNaN(colouring.values[i]));
  const scale = {
    color: known.map((i) => colouring.values[i]), colorscale: "Viridis",
    cmin: colouring.limits[0], cmax: colouring.limits[1],
    colorbar: { title: { text: plain(colouring.title, 24) }, thickness: 14, len: 0.7, y: 0.35, outlinewidth: 0 },
  };
  return [
    points(unknown, x, y, colouring, { name: "no value", marker: { ...marker, color: GREY } }),
    points(known, x, y, colouring, { showlegend: false, marker: { ...marker, ...scale } }),
  ];
}

function markerFor(samples) {
  return { size: samples > 3000 ? 5 : samples > 300 ? 7 : 9, opacity: 0.8 };
}

function foundLabels(x, y) {
  return found.filter((i) => Number.isFinite(x(i) + y(i))).map((i) => ({
    x: x(i), y: y(i), text: plain(SAMPLES.name[i], 30), ax: 70, ay: -36, arrowhead: 2, standoff: 4,
    arrowwidth: 1.2, arrowcolor: INK, bgcolor: "white", bordercolor: INK, borderpad: 3,
  }));
}

const PC_CONTROLS = ["pc-x", "pc-y", "pc-colour", "pc-fit"];
let pcView = {}, pcRevision = 0;

function drawPcs() {
  const [across, up, colour, which] = PC_CONTROLS.map((id) => Number(byId(id)?.value ?? 0));
  const fit = FITS[which], colouring = COLOURINGS[colour];
  const x = (i) => fit.pcs[across][i], y = (i) => fit.pcs[up][i];
  const placed = EVERYONE.filter((i) => Number.isFinite(x(i) + y(i)));
  const { drawn, inView } = uncovered(notHidden(placed, colouring), x, y, pcView);
  const marker = markerFor(placed.length);
  const traces = colouring.values
    ? scaleTraces(drawn, x, y, colouring, marker)
    : groupTraces(placed, drawn, x, y, colouring, marker);
  const outliers = placed.filter((i) => statusOf(i) === "outlier");
  if (outliers.length) {
    traces.push(points(uncovered(outliers, x, y, pcView).drawn, x, y, colouring, {
      name: `flagged outlier (${count(outliers.length)})`, uid: "flagged", showlegend: !colouring.is_status,
      marker: { symbol: "circle-open", size: marker.size + 8, color: INK, line: { width: 1.2 } },
    }));
  }
  const title = (pc) => `PC${pc + 1}${fit.shares ? ` (${percent(fit.shares[pc])} of variance)` : ""}`;
  noteThinning("pcs", drawn.length, inView);
  return draw("pcs", traces, {
    xaxis: axis(title(across)), yaxis: axis(title(up)), annotations: foundLabels(x, y),
    showlegend: true, uirevision: `${pcRevision}`,
    legend: {
      title: { text: colouring.values ? "" : plain(colouring.title, 24), font: { size: 14 } },
      itemsizing: "constant", uirevision: `${colour}`,
    },
  });
}

function drawWholePcs() {
  pcView = {};
  pcRevision += 1;
  return drawPcs();
}

const INFLUENCE = floats(SAMPLES.influence);
let influenceView = {};

function drawInfluence() {
  const x = (i) => i + 1, y = (i) => INFLUENCE[i], height = (i) => Math.log10(y(i));
  const rated = EVERYONE.filter((i) => y(i) > 0 && Number.isFinite(y(i)));
  const { drawn, inView } = uncovered(rated, x, height, influenceView);
  const traces = groupTraces(rated, drawn, x, y, STATUS, markerFor(2 * rated.length));
  noteThinning("influence", drawn.length, inView);
  return draw("influence", traces, {
    xaxis: axis("Sample, in input order", { showgrid: false }),
    yaxis: axis("Influence on the PC scores", { type: "log", dtick: 1, exponentformat: "none", separatethousands: true }),
    annotations: foundLabels(x, height), showlegend: true, legend: LEGEND_ON_TOP, uirevision: "kept",
  });
}

function find(query) {
  const exact = SAMPLES.name.indexOf(query), part = query.trim().toLowerCase();
  const matches = exact >= 0 ? [exact] :
    EVERYONE.filter((i) => part && SAMPLES.name[i].toLowerCase().includes(part));
  found = matches.length <= MOST_FOUND ? matches : [];
  let message = `${count(matches.length)} names match${found.length ? "." : ": type more."}`;
  if (matches.length === 0) message = part ? "No sample has that name." : "";
  if (matches.length === 1) {
    const [i] = matches;
    message = [SAMPLES.name[i], words(statusOf(i)), SAMPLES.reason[i]].filter(Boolean).join(" · ");
  }
  byId("pc-found").textContent = message;
  drawWholePcs();
  drawInfluence();
}

async function startSampleFigures() {
  await drawPcs();
  onZoom("pcs", (view) => { pcView = view; drawPcs(); });
  byId("pcs").on("plotly_restyle", drawPcs);
  for (const id of PC_CONTROLS) {
    byId(id)?.addEventListener("change", id === "pc-colour" ? drawPcs : drawWholePcs);
  }
  let typing;
  byId("pc-find").addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(find, 250, target.value);
  });
  for (const button of document.querySelectorAll("button.sample")) {
    button.addEventListener("click", () => {
      find(byId("pc-find").value = button.textContent);
      byId("section-pcs").scrollIntoView();
    });
  }
  await nextTurn();
  await drawInfluence();
  onZoom("influence", (view) => { influenceView = view; drawInfluence(); });
}
