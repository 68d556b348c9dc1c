// Five charts of the selected sessions, by stage, policy or month.

import { ACCENT, plain, plot } from "../charts.js";
import { button, fill, h } from "../dom.js";
import { count } from "./parts.js";

const AXES = { stage: "Stage", policy: "Policy", month: "Month begun" };
const SHARE = { tickformat: ".0%", range: [0, 1.04] };
const CHARTS = {
  acceptance: ["Acceptance", "Of the stages with a suggestion, those where one was taken", SHARE],
  edit_distance: ["Edit distance after acceptance", "Mean characters changed before sending"],
  q_gain: ["Q gain", "Mean Q of the final less Q of the draft. Model-based"],
  flags: [
    "Flags",
    "Of the stages with a suggestion, those where one was flagged",
    { tickformat: ".1~%" },
  ],
  outcome: [
    "Outcome",
    "Mean from 0 (worst) to 1 (best), of the sessions that have one",
    { range: [0, 1.04] },
  ],
};

let axis = "stage";

export function chartsCard(points) {
  const element = h("section.card.stack", { "aria-label": "Charts" });
  const choice = ([name, label]) =>
    button(
      label,
      () => ((axis = name), draw(), element.querySelector("[aria-pressed=true]").focus()),
      {
        className: "quiet",
        "aria-pressed": name === axis,
      },
    );
  const draw = () =>
    fill(
      element,
      h(".row.spread", h("h2", "Charts"), h(".row.tight", Object.entries(AXES).map(choice))),
      h(
        ".figures",
        Object.keys(CHARTS).map((name) => figure(name, points[name][axis])),
      ),
    );
  draw();
  return element;
}

function figure(name, points) {
  const [title, meaning, scale = {}] = CHARTS[name];
  const unit = name === "outcome" ? "sessions" : "stages";
  const along = name === "outcome" && axis === "stage" ? "Stages in the session" : AXES[axis];
  const value = (y) => (scale.tickformat ? `${(100 * y).toFixed(1)}%` : y.toFixed(2));
  const trace = {
    x: points.map(({ x }) => plain(x)),
    y: points.map(({ y }) => y),
    hovertext: points.map(
      ({ x, y, n }) => `${along} ${plain(x)}: ${value(y)}<br>${count(n)} ${unit}`,
    ),
    hoverinfo: "text",
    marker: { color: ACCENT },
    ...(axis === "month" ? { mode: "lines+markers", cliponaxis: false } : { type: "bar" }),
  };
  const layout = {
    bargap: points.length < 4 ? 0.6 : 0.25,
    // Fitting a margin draws the chart again, so it is done only for long labels.
    margin: { l: 44, r: 8, t: 8, b: 42 },
    xaxis: {
      type: "category",
      ticklabelstandoff: 4,
      automargin: axis !== "stage",
      ...(axis === "month" ? { nticks: 3, tickangle: 0 } : { nticks: 8 }),
      title: { text: along, standoff: 4, font: { size: 12 } },
    },
    yaxis: {
      rangemode: "tozero",
      ...(points.some(({ y }) => y) ? {} : { range: [0, 1] }),
      ...scale,
    },
  };
  return h(
    "figure",
    h("figcaption", h("h3", title), h("small", meaning)),
    points.length
      ? plot(`${title} by ${axis}`, 170, [trace], layout)
      : h("p.nothing.muted", "Nothing recorded"),
  );
}
