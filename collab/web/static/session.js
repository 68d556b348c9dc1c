// One session: the stage being written, beside everything that led up to it.

import { about } from "./api.js";
import { stageOf } from "./caseload.js";
import { badge, button, day, h, notice, region } from "./dom.js";
import { endDialog, planDialog } from "./dialogs.js";
import { editor } from "./editor.js";
import { scoresCaveat } from "./header.js";
import { sidebar } from "./sidebar.js";
import { advised, syncFor } from "./sync.js";

const SCORE_CHECKS = 6;
const FOLLOW_MS = 3000;

export async function sessionPage(id, signal) {
  const sync = syncFor(id);
  await sync.act("session_view").catch((error) => {
    if (!sync.unsaved) throw error; // otherwise there is work to show
  });

  const heading = region("header.heading", () => headingOf(sync));
  const risk = region(".risk", riskPrompt);
  const closed = region("", () => !sync.view.open_stage && closedCard(sync));
  const caveat = region("small", (name) => name && scoresCaveat(name));
  const printout = region(".printout", planOf);
  const stage = editor(sync, signal);
  const side = sidebar(sync);

  // A final is scored in the background, so look again a few times after each commit.
  let checks = 0;
  let timer;
  function awaitScores({ stages, policy }) {
    clearTimeout(timer);
    if (!stages.some((s) => s.sent && s.final_q === null)) checks = 0;
    else if (["ready", "idle"].includes(policy.state) && checks < SCORE_CHECKS) {
      timer = setTimeout(() => (checks++, sync.refresh()), 500 * 2 ** checks);
    }
  }

  sync.onchange = (replaced) => {
    if (signal.aborted) return;
    const { view } = sync;
    heading.show(stageOf(view), view.due_on);
    risk.show(view.risk);
    closed.show(view.status, view.end_reason, view.committed);
    caveat.show(advised(view) && view.policy.name);
    printout.show(view.patient, view.stages);
    stage.update(replaced);
    side.update();
    awaitScores(view);
  };
  sync.onchange(true);
  window.addEventListener("focus", () => sync.refresh(), { signal });
  follow(sync, signal);

  return h(
    "",
    h(
      ".screen.stack",
      heading,
      risk,
      h(".columns", h(".stack", stage.element, closed, caveat), side.element),
    ),
    printout,
  );
}

/** Show a colleague's work and a policy's suspension, and leave a session that was taken away. */
function follow(sync, signal) {
  const look = () => {
    const { shared_with, open_stage, policy } = sync.view;
    const unsettled = open_stage?.asked || ["loading", "suspended"].includes(policy.state);
    if (document.hidden || sync.unsaved || !(shared_with.length || unsettled)) return;
    sync.act("session_view").catch((error) => {
      if (error.status === 403 && !sync.unsaved && !signal.aborted) location.hash = "";
    });
  };
  const timer = setInterval(look, FOLLOW_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  if (signal.aborted) clearInterval(timer);
}

function headingOf(sync) {
  const { view } = sync;
  const open = view.status === "open";
  return [
    h("a.back", { href: "/#", "aria-label": "Back to the caseload" }, "←"),
    h("h1", view.patient),
    about.tasks.length > 1 && badge("plain", view.task.name),
    h("span.muted", stageOf(view), open && ` · due ${day(view.due_on)}`),
    h(
      ".row.end",
      view.committed > 0 && button("Print plan", () => window.print(), { className: "quiet" }),
      open && button("Change plan", () => planDialog(sync), { className: "quiet" }),
      open && button("End session", () => endDialog(sync), { className: "quiet" }),
    ),
  ];
}

const riskPrompt = (signs) =>
  signs.length > 0 &&
  notice(
    "danger",
    h("strong", "⚠ Assess risk of suicide and self-harm."),
    h(
      "span",
      signs.join(" "),
      " Follow your service's procedure; a written message does not replace it.",
    ),
  );

function closedCard(sync) {
  const { status, end_reason, uncommitted_text } = sync.view;
  return h(
    ".card.empty",
    h("h2", status === "finished" ? "This session is finished" : "This session was ended early"),
    end_reason && h("p.prose", end_reason),
    uncommitted_text && h("p.muted", "A draft was left uncommitted. Extend the session to see it."),
    button("Extend session", () => planDialog(sync)),
  );
}

/** What goes on paper: the messages that were sent, without context or scores. */
const planOf = (patient, stages) => [
  h("h1", `Treatment plan for ${patient}`),
  stages
    .filter((stage) => stage.sent)
    .map((stage) =>
      h(
        "section",
        h("h2", `Stage ${stage.number} · ${day(stage.committed_at)}`),
        h("p.prose", stage.text),
      ),
    ),
];
