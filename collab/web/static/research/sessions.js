// The selected sessions: their counts, their charts, and a table that leads to each replay.

import { about, call } from "../api.js";
import { outcomeText } from "../dialogs.js";
import { button, day, field, fill, h, notice, table } from "../dom.js";
import { chartsCard } from "./figures.js";
import { STATUSES, card, count, empty, latest, same, select, statusBadge } from "./parts.js";
import { exportDialog, snapshotDialog } from "./snapshots.js";

const TYPING_MS = 300;

// Kept while a replay is open, so that going back finds the table as it was.
const selection = {};
let search = "";
let starts = [0];

export function sessionsPage(choices) {
  const fullest = choices.tasks.find((task) => task.sessions) ?? choices.tasks[0];
  selection.task ??= fullest.name;
  const [summary, charts, listing] = [h(".stack"), h("", awaited()), h(".stack")];
  const task = () => choices.tasks.find(({ name }) => name === selection.task);

  const showOverview = latest(
    ({ counts, left_out, charts: points }) => {
      fill(summary, tiles(counts), leftOut(left_out));
      fill(charts, counts.sessions > 0 && chartsCard(points));
    },
    (error) => (fill(summary, notice("warn", error.message)), fill(charts)),
  );
  const showPage = latest(
    (page) => fill(listing, sessionsTable(page, task(), turn)),
    (error) => fill(listing, notice("error", error.message)),
  );
  function turn(to) {
    starts = to;
    return showPage(call("research_sessions", { selection, search, start: starts.at(-1) }));
  }
  const load = (to) => (turn(to), showOverview(call("research_overview", { selection })));
  const choose = (name, read = (value) => value) => ({
    onchange: ({ target }) => ((selection[name] = read(target.value) || null), load([0])),
  });

  let timer;
  const box = h("input", {
    type: "search",
    value: search,
    maxLength: 200,
    "aria-label": "Search",
    placeholder: "Search the masked text, or for a session's or patient's pseudonym",
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(() => ((search = box.value), turn([0])), TYPING_MS);
    },
  });
  const any = [["", "Any"]];
  const tasks = same(choices.tasks.map(({ name }) => name));
  load(starts);
  return [
    h(
      ".filters",
      field("Task", select(tasks, selection.task, choose("task"))),
      dateField("Begun from", "since", choose),
      dateField("Until", "until", choose),
      field(
        "Status",
        select([...any, ...Object.entries(STATUSES)], selection.status, choose("status")),
      ),
      field(
        "Policy",
        select([...any, ...same(choices.policies)], selection.policy, choose("policy")),
      ),
      h(
        ".row",
        button("Lock a snapshot", () => snapshotDialog(selection)),
        button("Export", () => exportDialog(choices, { selection }), { className: "primary" }),
      ),
    ),
    summary,
    charts,
    card("Sessions", box, listing),
  ];
}

/** Keeps the charts' place, so that the table does not jump from under the pointer. */
const awaited = () => h(".card.awaited.muted", "Counting…");

/** Only an admin may choose single days. */
function dateField(label, name, choose) {
  const exact = about.user.roles.includes("admin");
  const input = h("input", {
    type: exact ? "date" : "month",
    placeholder: "YYYY-MM",
    value: selection[name]?.slice(0, exact ? 10 : 7),
    ...choose(name, (value) => (value && !exact ? `${value}-01` : value)),
  });
  return field(label, input);
}

function tiles(counts) {
  const labels = {
    sessions: "Sessions",
    stages: "Stages",
    with_outcome: "With an outcome",
    ...STATUSES,
  };
  const tile = ([name, label]) =>
    h(".card.tile", h("strong", { "data-count": name }, count(counts[name])), h("small", label));
  return h(".tiles", Object.entries(labels).map(tile));
}

const leftOut = (reasons) =>
  Object.entries(reasons).map(([reason, n]) => h("small", `Left out, ${reason}: ${count(n)}.`));

function sessionsTable({ sessions, next }, task, turn) {
  if (!sessions.length) {
    return task.sessions
      ? empty("No session matches", "Change the filters or the search.")
      : empty(
          "No sessions yet",
          "They appear as clinicians write, or when you ",
          h("a", { href: "#import" }, "import a file"),
          ".",
        );
  }
  const row = (session) => [
    h("a.id", { href: `#sessions/${session.session}` }, session.session),
    h("span.id.muted", session.patient),
    h("span.whole", day(session.created_at)),
    statusBadge(session.status),
    session.stages,
    [session.policy, session.arm].filter(Boolean).join(" · "),
    session.outcome === null ? h("span.muted", "Missing") : outcomeText(task, session.outcome),
    h("span.excerpt.muted", session.excerpt),
  ];
  return [
    table(
      ["Session", "Patient", "Begun", "Status", "Stages", "Policy", "Outcome", "Text"],
      sessions.map(row),
    ),
    h(
      ".row",
      h("small", "Text is masked, and each patient's dates are shifted."),
      h(
        ".row.end",
        button("Previous", () => turn(starts.slice(0, -1)), { disabled: starts.length === 1 }),
        h("span.muted", `Page ${starts.length}`),
        button("Next", () => turn([...starts, next]), { disabled: next === null }),
      ),
    ),
  ];
}
