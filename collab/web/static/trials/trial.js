// One trial: how far it is, what can be concluded, its tables and its protocol.

import { call } from "../api.js";
import { button, day, dialog, fill, h, notice, table } from "../dom.js";
import { card, count } from "../research/parts.js";
import { protocolList, statusBadge } from "./shared.js";

export async function trialPage(name, reload) {
  const page = h(".trials.stack");
  async function show(look_early) {
    const report = await call("trial_report", { name, look_early });
    fill(
      page,
      h("a", { href: "#trials" }, "← All trials"),
      heading(report, reload),
      conclusion(report, () => show(true)),
      h(".tables", report.tables.map(section)),
      card("Protocol, frozen at the start", protocolList(report.protocol)),
    );
  }
  await show(false);
  return page;
}

function heading(report, reload) {
  const { name, status, randomised, planned, paused } = report;
  const due = report.arms.reduce((sum, arm) => sum + arm.flow.awaiting, 0);
  const asking = (label, action, useCase, ...text) =>
    button(label, () =>
      dialog(
        label,
        text.map((line) => line && h("p", line)),
        action,
        () => call(useCase, { name }).then(reload),
      ),
    );
  return h(
    "section.card.stack",
    h(
      ".row",
      h("h2.prose", name),
      statusBadge(status),
      h(
        ".row.end",
        status === "enrolling" &&
          asking(
            "Stop enrolling",
            "Stop for good",
            "stop_enrolling",
            "Those already randomised keep their arms, and their outcomes still count.",
            `Short of its ${count(planned)} patients, the trial can describe but not conclude.`,
          ),
        status === "following up" &&
          asking(
            "Close the trial",
            "Lock and close",
            "close_trial",
            "The report is locked, and the patients' later sessions get the active policy.",
            due > 0 && `Outcomes that are still due, and would count as missing: ${count(due)}.`,
          ),
      ),
    ),
    h("progress", { max: planned, value: randomised, "aria-label": "Patients randomised" }),
    h(
      "small",
      `${count(randomised)} of ${count(planned)} patients randomised · ${report.task} · ` +
        `started ${day(report.started_on)} by ${report.started_by}`,
    ),
    paused && notice("warn", `Enrolment is paused. ${paused}`),
  );
}

function conclusion({ conclusion: { statement, warnings }, withheld }, look) {
  const paragraphs = (texts) => texts.map((text) => h("p", text));
  const why =
    "Acting on an early difference makes a false finding likelier. The look is recorded, and every later report says so.";
  return card(
    "What can be concluded",
    warnings.length > 0 && notice("warn", paragraphs(warnings)),
    h(".stack.statement", paragraphs(statement)),
    withheld &&
      h(
        ".row",
        button("Look at the outcomes early", () => dialog("Look early", h("p", why), "Look", look)),
      ),
  );
}

function section({ title, header, rows, notes }) {
  const cell = (text) => {
    const [value, below] = text.split("\n");
    return [value, below && h("small.below", below)];
  };
  return card(
    title,
    table(
      header,
      rows.map((row) => row.map(cell)),
    ),
    notes.map((text) => h("small", text)),
  );
}
