// What all figures share. They are drawn as SVG, so they need no WebGL and export as vectors.

const DATA = JSON.parse(document.getElementById("data").textContent);

// Okabe and Ito's colours, with Tol's indigo and wine in place of yellow and black.
const BLUE = "#0072b2", ORANGE = "#e69f00", GREEN = "#009e73", PINK = "#cc79a7";
const SKY = "#56b4e9", VERMILION = "#d55e00", GREY = "#a6adb5", INK = "#1c2530";
const PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, "#332288", "#882255"];
const MOST_POINTS = 5000;

const byId = (id) => document.getElementById(id);
const range = (length) => Array.from({ length }, (_, i) => i);
const count = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toPrecision(share < 0.0995 ? 2 : 3)}%`;
const words = (name) => name.replaceAll("_", " ");

/** Plotly reads tags in every label, so users' text must pass through here. */
function plain(text, longest = 60) {
  const letters = [...text];
  const short = letters.length > longest ? `${letters.slice(0, longest - 1).join("")}…` : text;
  return short.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function wrapped(text) {
  return text.match(/\S.{0,55}(?=\s|$)|\S+/gu).map((line) => plain(line)).join("<br>");
}

/** Numbers that came as base64 of little-endian float32. */
function floats(encoded) {
  const text = atob(encoded), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}

function axis(title, more = {}) {
  return {
    title: { text: title, standoff: 10, font: { size: 14 } }, automargin: true, zeroline: false, showline: true,
    ticks: "outside", ticklen: 4, tickcolor: GREY, linecolor: GREY, gridcolor: "#eef0f3", ...more,
  };
}

const LEGEND_ON_TOP = { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" };

/** Each figure gets a turn of its own, so that the page answers while the rest are drawn. */
const nextTurn = () => new Promise((resume) => { setTimeout(resume); });

function draw(id, traces, layout) {
  const shared = {
    font: { family: "Helvetica, Arial, sans-serif", size: 13, color: INK },
    margin: { l: 60, r: 20, t: 30, b: 50 },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", align: "left", font: { color: INK } },
  };
  return Plotly.react(id, traces, { ...shared, ...layout }, {
    responsive: true, displaylogo: false, showTips: false, doubleClick: "autosize",
    staticPlot: Boolean(layout.xaxis.fixedrange), modeBarButtons: [["zoom2d", "pan2d", "autoScale2d"]],
  });
}

/**
 * The samples worth drawing: all that are in view if they are few, else one for each cell of a
 * grid. Only points with a close neighbour are left out, so lone samples always show.
 */
function uncovered(samples, x, y, view) {
  const within = (value, limits) => !limits || (value >= limits[0] && value <= limits[1]);
  if (samples.length <= MOST_POINTS) return { drawn: samples, inView: samples.length };
  const seen = samples.filter((i) => within(x(i), view.x) && within(y(i), view.y));
  const [across, up] = [x, y].map((value) => {
    const values = Float64Array.from(seen, value);
    const low = values.reduce((a, b) => Math.min(a, b), Infinity);
    const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
    return values.map((v) => (v - low) / (high - low || 1));
  });
  let drawn = seen;
  for (let cells = 400; drawn.length > MOST_POINTS; cells = Math.floor(0.85 * cells)) {
    // The lowest hash takes the cell, so that no part of the input order is favoured.
    const hash = (i) => Math.imul(i + 1, 2654435761) >>> 0, holders = new Map();
    seen.forEach((i, at) => {
      const cell = Math.round(across[at] * cells) * (cells + 1) + Math.round(up[at] * cells);
      if (!holders.has(cell) || hash(i) < hash(holders.get(cell))) holders.set(cell, i);
    });
    drawn = [...holders.values()];
  }
  return { drawn, inView: seen.length };
}

function noteThinning(id, drawn, inView) {
  byId(`${id}-note`).textContent = drawn >= inView ? "" :
    `${count(drawn)} of ${count(inView)} samples are drawn: crowded places are thinned. Zoom in for the rest.`;
}

/** Call `redraw` with the new limits after each zoom or pan. */
function onZoom(id, redraw) {
  byId(id).on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.includes("range"))) return;
    const { xaxis, yaxis } = byId(id).layout;
    const limits = (side) => (side.autorange ? null : side.range);
    redraw({ x: limits(xaxis), y: limits(yaxis) });
  });
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", () => {
    const figure = byId(button.dataset.save);
    Plotly.downloadImage(figure, {
      format: "svg", filename: figure.id, width: figure.clientWidth, height: figure.clientHeight,
    });
  });
}
byId("print").addEventListener("click", () => window.print());
