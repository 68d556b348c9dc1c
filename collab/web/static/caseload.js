// The clinician's sessions, with one box that both searches and starts.

import { about, call } from "./api.js";
import { outcomeText } from "./dialogs.js";
import { badge, day, fill, h, notice, numberIn, plural, region, today } from "./dom.js";
import { trialConsent } from "./trials/taking_part.js";

const CLOSED_SHOWN = 15;

export const stageOf = (session) =>
  session.status === "open"
    ? `Stage ${session.committed + 1}${session.planned_stages ? ` of ${session.planned_stages}` : ""}`
    : `${session.status === "finished" ? "Finished" : "Ended early"}, ${plural(session.committed, "stage")}`;

export async function caseloadPage() {
  const sessions = await call("caseload");
  const problem = h("");
  const code = h("input", {
    "aria-label": "Patient code",
    "data-first": "",
    placeholder: "Find a patient, or type a new code",
    autocomplete: "off",
    spellcheck: false,
    oninput: () => update(),
    onkeydown,
  });
  const planned = h("input.short", { type: "number", min: 1, placeholder: "–" });
  const plan = h("label.check", "Planned stages", planned);
  const task = h(
    "select.task",
    { "aria-label": "Task", hidden: about.tasks.length < 2, onchange: () => update() },
    about.tasks.map((name) => h("option", { value: name }, name)),
  );
  const start = h("button.primary", { type: "submit" });
  const lists = region(".stack", (typed) => groups(sessions, typed));

  function update() {
    const typed = code.value.trim().toLowerCase();
    const resumes = sessions.some(
      (s) => s.status === "open" && s.patient.toLowerCase() === typed && s.task.name === task.value,
    );
    start.textContent = resumes ? "Resume session" : "Start session";
    plan.hidden = resumes || !typed;
    lists.show(typed);
  }

  /** Enter on part of a code goes to the matches, so that a search never creates a patient. */
  function onkeydown(event) {
    const first = lists.querySelector("a");
    const exact = sessions.some((s) => s.patient.toLowerCase() === code.value.trim().toLowerCase());
    if (event.key !== "Enter" || !first || exact) return;
    event.preventDefault();
    first.focus();
  }

  async function onsubmit(event) {
    event.preventDefault();
    try {
      const asked = await trialConsent(code.value, task.value);
      if (!asked) return;
      const id = await call("start_session", {
        code: code.value,
        planned_stages: numberIn(planned),
        task: task.value,
        ...asked,
      });
      location.hash = `session/${encodeURIComponent(id)}`;
    } catch (error) {
      fill(problem, notice("error", error.message));
    }
  }

  update();
  return h(
    ".caseload.stack",
    h("h1", "Caseload"),
    h("form.row", { onsubmit }, code, task, plan, start),
    problem,
    lists,
  );
}

function groups(sessions, typed) {
  const found = sessions.filter((s) => s.patient.toLowerCase().includes(typed));
  if (!found.length) {
    const [title, text] = sessions.length
      ? ["No patient matches", "Press Enter to start a session with this code."]
      : [
          "No sessions yet",
          "Type a patient code, such as P07, and press Enter. Use a code, not a name.",
        ];
    return h(".card.empty", h("h2", title), h("p.muted", text));
  }
  const closed = found
    .filter((s) => s.status !== "open" && !s.awaiting_outcome)
    .sort((a, b) => b.closed_at.localeCompare(a.closed_at));
  return [
    group(
      "Due next",
      found.filter((s) => s.status === "open"),
    ),
    group(
      "Awaiting outcome",
      found.filter((s) => s.awaiting_outcome),
    ),
    group("Closed", closed, typed ? Infinity : CLOSED_SHOWN),
  ];
}

const group = (title, sessions, most = Infinity) =>
  sessions.length > 0 &&
  h(
    "section",
    { "aria-label": title },
    h("h2.overline", `${title} · ${sessions.length}`),
    h(".card.list", sessions.slice(0, most).map(entry)),
    sessions.length > most && h("small", "Search to find older sessions."),
  );

const entry = (session) =>
  h(
    "a.entry",
    { href: `#session/${encodeURIComponent(session.id)}` },
    h("strong", session.patient),
    h("span", stageOf(session)),
    h("span.muted.context", session.latest_context),
    h(
      "span.row.end",
      session.risk.length > 0 && badge("danger", "⚠ Assess risk"),
      about.tasks.length > 1 && badge("plain", session.task.name),
      session.clinician !== about.user.name && badge("plain", "Shared with you"),
      session.status === "open" && session.has_draft && badge("plain", "Draft saved"),
      standing(session),
    ),
  );

function standing(session) {
  if (session.status === "open") {
    const days = Math.round((new Date(session.due_on) - new Date(today())) / 86_400_000);
    if (days < 0) return badge("warn", `${plural(-days, "day")} overdue`);
    return days === 0 ? badge("good", "Due today") : h("span.muted", `Due ${day(session.due_on)}`);
  }
  const own = session.outcomes.helped ?? session.outcomes.outcome;
  if (own) return badge("plain", outcomeText(session.task, own.value));
  return h("span.muted", `Closed ${day(session.closed_at)}`);
}
