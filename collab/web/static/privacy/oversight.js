// For those who run the study: adverse events by arm, and withdrawals.

import { call } from "../api.js";
import { button, day, dialog, field, h, notice, table } from "../dom.js";

const COLUMNS = {
  patients: "Patients",
  patients_with_events: "With an event",
  events: "Events",
  serious: "Serious",
  related: "Possibly or probably related",
};

const card = (title, ...body) =>
  h("section.card.stack", { "aria-label": title }, h("h2", title), ...body);

export const armsCard = (arms) =>
  card(
    "Adverse events by arm",
    arms.length > 0 &&
      table(
        ["Arm", ...Object.values(COLUMNS)],
        arms.map((row) => [
          row.arm ?? "No arm",
          ...Object.keys(COLUMNS).map((name) => row[name].toLocaleString()),
        ]),
      ),
    h("small", "Every patient is counted, including those who refused consent or withdrew."),
  );

const policiesOf = ({ policies, unreadable_policies: unreadable }) =>
  [...policies, ...unreadable.map((name) => `${name} (damaged, so not checked)`)].join(", ") ||
  "None";

export const withdrawalsCard = (withdrawals, finish) =>
  withdrawals.length > 0 &&
  card(
    "Withdrawals",
    withdrawals.some((entry) => !entry.scrubbed) &&
      notice(
        "warn",
        h(
          ".row",
          "An erasure was cut short, so traces may remain in the database file.",
          button("Finish erasing", finish),
        ),
      ),
    table(
      ["Pseudonym", "Withdrawn", "Policies trained on them"],
      withdrawals.map((entry) => [entry.pseudonym, day(entry.withdrawn_at), policiesOf(entry)]),
    ),
    h(
      "small",
      "Retrain or delete those policies, and remove the pseudonyms from files kept elsewhere.",
    ),
  );

export function withdrawDialog(code, done) {
  const typed = h("input", { autocomplete: "off", required: true });
  const body = [
    notice(
      "danger",
      "This erases all their sessions, suggestions, outcomes and rating items, for every clinician. It cannot be undone.",
    ),
    h("p", "To stop research use but keep their care record, record a refusal of consent instead."),
    field("Type the patient's code to confirm", typed),
  ];
  dialog(`Withdraw ${code}`, body, "Erase for good", async () => {
    if (typed.value.trim().toLowerCase() !== code.toLowerCase())
      throw new Error("That is not this patient's code.");
    const erased = await call("withdraw_patient", { code }).finally(done);
    dialog("The patient is erased", [
      h("p", `Their pseudonym in earlier exports is ${erased.pseudonym}.`),
      h("p", `Policies trained on them: ${policiesOf(erased)}`),
    ]);
  });
}
