// Plotly charts. Plotly is large, so it loads after the page is usable.

import { h, twoPlaces } from "./dom.js";

// These read on both the light and the dark background.
export const INK = "#76858b";
const GRID = "rgba(118, 133, 139, 0.2)";
export const ACCENT = "#169a91";
const LONGEST_HOVER = 240;

const loaded = new Promise((onload) =>
  document.head.append(h("script", { src: "/page/plotly.min.js", onload })),
);

export function traceChart({ trace, text: draft }) {
  const x = trace.map((point) => point.step);
  const hover = (point) =>
    `<b>Step ${point.step}: unverified search step</b><br>${hoverText(point.text, draft)}<br>` +
    `Q of this text ${twoPlaces(point.q)}`;
  const latent = (point) => `Step ${point.step}: latent Q ${twoPlaces(point.latent_q)}`;
  return chart("Q over the search steps", "Search step", 210, [
    line(
      "Latent Q (inside the model)",
      x,
      trace.map((p) => p.latent_q),
      trace.map(latent),
      false,
    ),
    line(
      "Verified Q (of the decoded text)",
      x,
      trace.map((p) => p.q),
      trace.map(hover),
      true,
    ),
  ]);
}

export function stagesChart(stages) {
  const x = stages.map((stage) => stage.number);
  const series = (name, key, main) => {
    const y = stages.map((stage) => stage[key]);
    return line(
      name,
      x,
      y,
      y.map((q) => (q === null ? "" : `${name}: Q ${twoPlaces(q)}`)),
      main,
    );
  };
  return chart("Q across the stages", "Stage", 180, [
    series("Your draft", "draft_q", false),
    series("As sent", "final_q", true),
  ]);
}

const line = (name, x, y, hovertext, main) => ({
  name,
  x,
  y,
  hovertext,
  hoverinfo: "text",
  mode: "lines+markers",
  line: { color: main ? ACCENT : INK, dash: main ? "solid" : "dot", width: 2 },
  marker: { symbol: main ? "circle" : "diamond-open", size: 8 },
});

function chart(label, axis, height, lines) {
  const { x } = lines[0];
  return plot(label, height, lines, {
    xaxis: {
      title: { text: axis, standoff: 4, font: { size: 12 } },
      dtick: Math.ceil(x.length / 12),
      range: [Math.min(...x) - 0.4, Math.max(...x) + 0.4],
    },
    yaxis: { range: [-0.06, 1.06], dtick: 0.5 },
  });
}

/** Plotly traces in the app's look. Users' text must go through `plain`. */
export function plot(label, height, traces, { xaxis, yaxis, ...more } = {}) {
  const element = h(".chart", { role: "img", "aria-label": label, style: `height: ${height}px` });
  const fixed = { fixedrange: true, zeroline: false, gridcolor: GRID };
  const layout = {
    height,
    margin: { l: 30, r: 8, t: 8, b: 36 },
    font: { family: "system-ui, sans-serif", size: 12, color: INK },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hoverlabel: { align: "left", bgcolor: "#1f2a2e", bordercolor: INK, font: { color: "#fff" } },
    xaxis: { ...fixed, showgrid: false, ...xaxis },
    yaxis: { ...fixed, ...yaxis },
    ...more,
  };
  // Runs once the chart has a width, whenever that changes, and when it leaves the page.
  const observer = new ResizeObserver(async () => {
    await loaded;
    const width = element.clientWidth;
    if (width) Plotly.react(element, traces, { ...layout, width }, { displayModeBar: false });
    else if (!element.isConnected) (observer.disconnect(), Plotly.purge(element));
  });
  observer.observe(element);
  return element;
}

/** Escaped, because Plotly reads a subset of HTML. */
export const plain = (text) =>
  String(text).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** The text around its first change, wrapped. */
function hoverText(text, draft) {
  const changed = text.split("").findIndex((unit, index) => unit !== draft[index]);
  const start = text.length > LONGEST_HOVER ? Math.max(0, changed - 60) : 0;
  const end = start + LONGEST_HOVER;
  const shown = (start ? "…" : "") + text.slice(start, end) + (end < text.length ? "…" : "");
  return (shown.match(/\S.{0,55}(?=\s|$)|\S{56}/g) ?? []).map(plain).join("<br>");
}
