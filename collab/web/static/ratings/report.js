// A report's tables, with diverging Likert bars after the first.

import { plain, plot } from "../charts.js";
import { h, notice, table } from "../dom.js";

const COLOURS = ["#b4532a", "#e2a277", "#9aa7ab", "#6fc2ba", "#13837b"];
// Stacked outwards from the middle, with the 3s split evenly about zero: [point, side].
const STACK = [
  [2, -0.5],
  [1, -1],
  [0, -1],
  [2, 0.5],
  [3, 1],
  [4, 1],
];
const LONGEST_NAME = 26;

export function reportSections({ tables, counts, notes }, questions = []) {
  const note =
    notes.length > 0 &&
    notice(
      "info",
      notes.map((text) => h("p", text)),
    );
  if (!counts.length) return [note, h(".card.empty", h("h2", "No ratings to report yet"))];
  const charts = Object.keys(counts[0][1]).map((key) => {
    const question = questions.find((each) => each.key === key);
    return h(
      "",
      h("h3", question ? `${key}: ${question.text}` : key),
      likert(key, counts, question?.labels),
    );
  });
  const [first, ...rest] = tables.map(section);
  return [note, first, h("section.card.stack", h("h2", "How the ratings fall"), charts), rest];
}

function section({ title, header, rows, notes }) {
  const cell = (text) => {
    const [value, below] = text.split("\n");
    return [value, below && h("small.below", below)];
  };
  return h(
    "section.card.stack.figures",
    { "aria-label": title },
    h("h2", title),
    table(
      header,
      rows.map((row) => row.map(cell)),
    ),
    notes.map((text) => h("small", text)),
  );
}

function likert(key, counts, labels) {
  const y = counts.map((_, place) => place);
  const traces = STACK.map(([point, side]) => {
    const name = labels ? `${point + 1} ${plain(labels[point])}` : String(point + 1);
    const bars = counts.map(([system, all]) => {
      const share = (100 * all[key][point]) / (all[key].reduce((a, b) => a + b) || 1);
      return [
        side * share,
        `${plain(system)}<br>${name}: ${all[key][point]} (${share.toFixed(0)}%)`,
      ];
    });
    return {
      type: "bar",
      orientation: "h",
      name,
      y,
      x: bars.map(([x]) => x),
      hovertext: bars.map(([, text]) => text),
      hoverinfo: "text",
      marker: { color: COLOURS[point], line: { width: 0 } },
      legendrank: point,
      showlegend: side !== -0.5,
    };
  });
  const short = (name) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name);
  const ticks = [-100, -50, 0, 50, 100];
  return plot(`Ratings of ${key}, by system`, 76 + 30 * counts.length, traces, {
    barmode: "relative",
    margin: { l: 30, r: 24, t: 34, b: 26 },
    legend: {
      orientation: "h",
      x: 0.5,
      xanchor: "center",
      y: 1,
      yanchor: "bottom",
      traceorder: "normal",
      itemclick: false,
      itemdoubleclick: false,
    },
    xaxis: {
      range: [-100, 100],
      showgrid: true,
      tickvals: ticks,
      ticktext: ticks.map((x) => `${Math.abs(x)}%`),
    },
    yaxis: {
      autorange: "reversed",
      automargin: true,
      showgrid: false,
      tickvals: y,
      ticktext: counts.map(([name]) => plain(short(name))),
    },
  });
}
