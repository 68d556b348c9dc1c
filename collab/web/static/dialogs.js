// The less frequent actions, each as a small form.

import { check, dialog, field, h, numberIn, numberSelect, today } from "./dom.js";
import { FREQUENCIES, ITEM_9, TOTALS } from "./phq9.js";

const dateInput = (value, more) => h("input", { type: "date", value, required: true, ...more });
const note = () => h("textarea", { rows: 2 });

export function planDialog(sync) {
  const { status, committed, planned_stages: planned, due_on } = sync.view;
  const stages = h("input", {
    type: "number",
    min: committed + 1,
    value: planned && Math.max(planned, committed + 1),
  });
  const due = dateInput(due_on);
  dialog(
    status === "open" ? "Change the plan" : "Extend the session",
    [
      field("Planned stages", stages, "Leave it empty for no fixed number."),
      field("Next stage due", due),
    ],
    "Save",
    () => sync.act("plan_session", { planned_stages: numberIn(stages), due_on: due.value }),
  );
}

export function endDialog(sync) {
  const { committed, planned_stages: planned } = sync.view;
  const choice = (checked, disabled) =>
    h("input", { type: "radio", name: "ending", checked, disabled });
  const finished = choice(committed > 0 && !planned, !committed);
  const reason = note();
  dialog(
    "End the session",
    [
      check("Finished: no more stages are needed", finished),
      check("Ended early: the course was not completed", choice(!finished.checked, false)),
      field("Reason", reason, "Needed when a session ends early or before its planned length."),
    ],
    "End session",
    () => sync.act("end_session", { finished: finished.checked, reason: reason.value }),
  );
}

export function amendDialog(sync, { number, revision, text, sent }) {
  const message = h("textarea.text", { rows: 5, value: text });
  const notSent = h("input", { type: "checkbox", checked: !sent });
  const reason = note();
  dialog(
    `Amend stage ${number}`,
    [
      field("Amended message", message, "The earlier version is kept."),
      check("Not sent", notSent),
      field("Reason (optional)", reason),
    ],
    "Save amendment",
    () =>
      sync.act("amend_stage", {
        number,
        revision,
        text: message.value,
        sent: !notSent.checked,
        reason: reason.value,
      }),
  );
}

export function flagDialog(sync, round_id, candidate) {
  const why = note();
  dialog(
    `Flag suggestion ${candidate + 1} as harmful`,
    field(
      "What is wrong with it? (optional)",
      why,
      "The flag is logged, and the suggestion can no longer be accepted.",
    ),
    "Flag",
    () => sync.actOnStage("flag_candidate", { round_id, candidate, note: why.value }),
  );
}

const answers = (task) =>
  task.name === "intervention" ? ["Did not help", "Helped"] : ["No", "Yes"];

/** A value of the task's own outcome, in words. */
export function outcomeText(task, value) {
  const answer = (task.outcome_type === "binary" && answers(task)[value]) || value;
  return task.name === "intervention" && answer !== value
    ? answer
    : `${task.outcome_label} · ${answer}`;
}

function outcomeInput(task, value) {
  if (task.outcome_type === "binary" && Number.isInteger(value ?? 0))
    return numberSelect(answers(task), value);
  const [min, max] = [task.lowest, task.highest];
  return h("input", {
    type: "number",
    step: "any",
    min,
    max,
    value,
    placeholder: `${min} to ${max}`,
  });
}

export function outcomeDialog(sync) {
  const { outcomes: held, task } = sync.view;
  const kind = task.name === "intervention" ? "helped" : "outcome";
  const asked = task.outcome_type !== "phq9_fall";
  const dated = (measure) => dateInput(measure?.observed_on ?? today(), { max: today() });
  const own = outcomeInput(task, held[kind]?.value);
  const total = numberSelect(TOTALS, held.phq9?.value);
  const item9 = numberSelect(FREQUENCIES, held.phq9_item9?.value);
  const [ownOn, phq9On] = [dated(held[kind]), dated(held.phq9 ?? held.phq9_item9)];
  const measures = () =>
    [
      [kind, own, ownOn],
      ["phq9", total, phq9On],
      ["phq9_item9", item9, phq9On],
    ].map(([kind, value, date]) => ({ kind, value: numberIn(value), observed_on: date.value }));
  // Only what was changed here is sent, so an old tab does not undo an entry made elsewhere.
  const before = measures().map((measure) => JSON.stringify(measure));
  dialog(
    "Outcome",
    [
      asked && h(".pair", field(task.outcome_label, own), field("Date observed", ownOn)),
      h(".pair", field("Follow-up PHQ-9 total", total), field("Date of the PHQ-9", phq9On)),
      field(ITEM_9, item9),
      h(
        "small",
        "Leave empty what you do not know. A correction keeps the earlier entry in the log.",
      ),
    ],
    "Save outcome",
    () =>
      sync.act("record_outcome", {
        measures: measures().filter((m) => !before.includes(JSON.stringify(m))),
      }),
  );
}
