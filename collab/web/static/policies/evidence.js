// What the held-out patients say of a policy and of the one that it started from.

import { ACCENT, INK, plain, plot } from "../charts.js";
import { h, table } from "../dom.js";
import { card, count } from "../research/parts.js";

const MEASURES = {
  squared_error: ["Squared error", "Lower is better"],
  concordance: ["Concordance", "Higher is better; 0.5 is chance"],
  calibration_error: ["Calibration error", "Lower is better"],
};
const TOO_FEW = "Too few patients were held out to tell.";

const number = (value) => value?.toFixed(3).replace("-", "−") ?? "–";
const interval = (estimate) =>
  estimate ? [number(estimate.value), `${number(estimate.low)} to ${number(estimate.high)}`] : ["–", "–"];
const axis = (text, more) => ({ title: { text, standoff: 6, font: { size: 12 } }, ...more });

/** The two policies, each with its name and its look in a chart. */
const sidesOf = (comparison, name) => [
  { ...comparison.old, name: comparison.base, color: INK, symbol: "diamond-open", dash: "dot" },
  { ...comparison.new, name, color: ACCENT, symbol: "circle", dash: "solid" },
];

export function accuracyCard(comparison, name) {
  const sides = sidesOf(comparison, name);
  const measured = sides.filter((side) => side.accuracy);
  if (measured.length === 0) return card("Accuracy of Q", h("p.muted", TOO_FEW));
  const row = ([key, [label, hint]]) => [
    [h("p", label), h("small", hint)],
    ...sides.map((side) => number(side.accuracy?.[key])),
  ];
  return card(
    "Accuracy of Q",
    table(["On held-out patients", comparison.base, name], Object.entries(MEASURES).map(row)),
    comparison.constant_error !== null &&
      h(
        "small",
        `Always predicting the mean outcome has a squared error of ${number(comparison.constant_error)}.`,
      ),
    calibrationChart(measured),
    h("small", "Each point is a group of sessions with like Q. On the diagonal, Q is right."),
  );
}

function calibrationChart(sides) {
  const trace = ({ name, color, symbol, dash, accuracy: { bins } }) => ({
    name: plain(name),
    x: bins.map((bin) => bin.mean_q),
    y: bins.map((bin) => bin.mean_outcome),
    hovertext: bins.map(
      (bin) =>
        `${count(bin.sessions)} sessions<br>Q ${number(bin.mean_q)}, outcome ${number(bin.mean_outcome)}`,
    ),
    hoverinfo: "text",
    mode: "lines+markers",
    line: { color, dash, width: 2 },
    marker: { symbol, size: 9 },
  });
  const unit = { range: [-0.04, 1.04], dtick: 0.25 };
  return plot("Calibration of Q", 260, sides.map(trace), {
    margin: { l: 52, r: 8, t: 8, b: 42 },
    showlegend: true,
    xaxis: axis("Mean Q", unit),
    yaxis: axis("Mean outcome", unit),
    shapes: [{ type: "line", x0: 0, y0: 0, x1: 1, y1: 1, line: { color: INK, width: 1 } }],
  });
}

export function valueCard(comparison, name) {
  const sides = sidesOf(comparison, name);
  const estimated = sides.filter((side) => side.value);
  const rows = [
    ...sides.map((side) => [side.name, ...interval(side.value)]),
    ["Difference", ...interval(comparison.difference)].map((cell) => h("strong", cell)),
    ["What was really sent", number(comparison.logged_value), ""],
  ];
  return card(
    "Estimated value",
    h("p.muted", "The mean outcome from 0 to 1: model-based, if every suggestion were accepted."),
    estimated.length > 0
      ? [table(["", "Value", "95% interval"], rows), valueChart(estimated, comparison.logged_value)]
      : h("p.muted", TOO_FEW),
    h("h3", "It assumes"),
    h(
      "ul.assumptions",
      comparison.assumptions.map((assumption) => h("li", assumption)),
    ),
  );
}

function valueChart(sides, logged) {
  const trace = ({ name, color, symbol, value: { value, low, high } }, place) => ({
    name: plain(name),
    x: [value],
    y: [-place],
    error_x: { array: [high - value], arrayminus: [value - low], color, width: 5 },
    hoverinfo: "skip",
    mode: "markers",
    marker: { color, symbol, size: 10 },
  });
  const sent = {
    name: "What was really sent",
    x: [logged, logged],
    y: [-1.6, 0.6],
    hoverinfo: "skip",
    mode: "lines",
    line: { color: INK, dash: "dash", width: 1 },
  };
  const traces = [...sides.map(trace), ...(logged === null ? [] : [sent])];
  return plot("Estimated values with their 95% intervals", 140, traces, {
    margin: { l: 16, r: 16, t: 8, b: 42 },
    xaxis: axis("Mean outcome", { showgrid: true }),
    yaxis: { visible: false, range: [-1.6, 0.6] },
  });
}
