// The retraining jobs, kept up to date for as long as they are on screen.

import { call } from "../api.js";
import { ACCENT, plot } from "../charts.js";
import { badge, button, day, dialog, fill, h, notice, region } from "../dom.js";
import { card, count, latest } from "../research/parts.js";

const [BUSY_MS, IDLE_MS] = [1000, 5000];
const STATES = {
  queued: ["plain", "Waiting"],
  running: ["good", "Running"],
  finished: ["good", "Finished"],
  failed: ["danger", "Failed"],
  cancelled: ["warn", "Cancelled"],
};

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const inWords = (counts) =>
  Object.entries(counts)
    .map(([what, number]) => `${what} (${count(number)})`)
    .join(", ");

export const tiles = (counts) =>
  h(
    ".tiles",
    Object.entries(counts).map(([what, number]) =>
      h(".card.tile", h("strong", count(number)), h("small", capital(what))),
    ),
  );

export const leftOut = (counts) =>
  Object.keys(counts).length > 0 && h("p.muted", `Left out: ${inWords(counts)}.`);

export function jobsCard() {
  const [trouble, list] = [h(""), h("ul.jobs")];
  const element = card("Jobs", trouble, list);
  const rows = new Map();
  let timer;
  const later = (ms) => {
    clearTimeout(timer);
    timer = setTimeout(() => element.isConnected && refresh(), ms);
  };
  const show = latest(
    (jobs) => {
      fill(trouble, !jobs.length && h("p.muted", "Nothing has been retrained yet."));
      const shown = jobs.map((job, place) => {
        if (!rows.has(job.id)) rows.set(job.id, jobRow(job.id, place === 0, refresh));
        return rows.get(job.id)(job);
      });
      // Moving a row would take the focus from its button.
      if (shown.some((row, place) => row !== list.children[place])) fill(list, shown);
      later(jobs.some(({ ended_at }) => !ended_at) ? BUSY_MS : IDLE_MS);
    },
    (error) => (fill(trouble, notice("warn", error.message)), later(IDLE_MS)),
  );
  const refresh = () => show(call("list_jobs"));
  refresh();
  return { element, refresh };
}

/** Returns a function that brings the row up to date, and returns it. */
function jobRow(id, open, refresh) {
  const cancel = (name) =>
    dialog(`Stop training ${name}?`, h("p", "What it has learned so far is lost."), "Stop it", () =>
      call("cancel_job", { job_id: id }).then(refresh),
    );
  const head = region(".stack", (job) => heading(job, cancel));
  const step = region(".stack.doing", stepUnderWay);
  const counts = region(".stack", ({ gathered, left_out }) =>
    gathered ? [h("p.muted", `Gathered: ${inWords(gathered)}.`), leftOut(left_out)] : [],
  );
  const [figures, curves] = [h(".figures"), []];
  const more = h("details", { open }, h("summary", "Data and losses"), h(".stack", counts, figures));
  const row = h("li.stack", head, step, more);
  return ({ progress, ...job }) => {
    head.show(job);
    step.show(job.state, progress.step, progress.done, progress.total);
    counts.show(job.counts);
    more.hidden = !job.counts.gathered;
    progress.curves?.forEach((curve, place) => {
      curves[place] ??= figures.appendChild(region("figure", lossFigure));
      curves[place].show(curve);
    });
    return row;
  };
}

function heading(job, cancel) {
  const origin = { database: "the log", file: "a file", snapshot: `the snapshot ${job.snapshot}` };
  const seconds = Math.round((new Date(job.ended_at) - new Date(job.started_at)) / 1000);
  const facts = [
    `${job.task}, from ${job.base}, on ${origin[job.source]}, seed ${job.seed}`,
    `${job.started_by}, ${day(job.created_at)}`,
    job.state === "finished" && (seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`),
  ];
  const href = `#policies/${encodeURIComponent(job.name)}`;
  return [
    h(
      ".row",
      h("h3", job.name),
      badge(...STATES[job.state]),
      h("small", facts.filter(Boolean).join(" · ")),
      job.state === "finished" && h("a.end", { href }, "See the comparison"),
      !job.ended_at && button("Cancel", () => cancel(job.name), { className: "end" }),
    ),
    job.problem && notice("error", job.problem),
  ];
}

function stepUnderWay(state, step, done, total) {
  if (state !== "running") return [];
  const title = step ?? "Starting";
  return [
    h("span", total > 1 ? `${title}: ${count(done)} of ${count(total)}` : `${title}…`),
    h("progress", { "aria-label": title, max: total || 1, value: done ?? 0 }),
  ];
}

function lossFigure({ title, steps, losses }) {
  const trace = {
    x: steps,
    y: losses,
    mode: steps.length > 1 ? "lines" : "markers",
    line: { color: ACCENT, width: 2 },
    marker: { color: ACCENT },
    hovertemplate: "Step %{x}: loss %{y:.3f}<extra></extra>",
  };
  const layout = {
    margin: { l: 44, r: 12, t: 8, b: 38 },
    xaxis: { nticks: 5, title: { text: "Step", standoff: 4, font: { size: 12 } } },
  };
  return [h("figcaption", h("h3", title)), plot(`Loss: ${title}`, 160, [trace], layout)];
}
