// Showing and recording a patient's consent. No answer is ever preselected for a new patient.

import { call } from "../api.js";
import { badge, day, dialog, field, h, today } from "../dom.js";

const PURPOSES = {
  training: ["Training", "Their masked text may train the policy."],
  rating: ["Rating", "Annotators may read their masked text."],
  export: ["Export", "Researchers may read and download their masked text."],
};

export const consentBadges = (entry) =>
  h(
    ".row.consent-answers",
    entry
      ? Object.entries(PURPOSES).map(([purpose, [label]]) =>
          entry[purpose] ? badge("good", `✓ ${label}`) : badge("plain", `No ${purpose}`),
        )
      : badge("warn", "No consent recorded"),
  );

export const consentSource = (entry) =>
  `${day(entry.given_on)}, ${entry.basis === "asked" ? "recorded" : "attested"} by ${entry.recorded_by}`;

export const answerAll = (code, answer) =>
  call("record_consent", {
    code,
    training: answer,
    rating: answer,
    export: answer,
    given_on: today(),
  });

export function consentDialog(code, held, done) {
  const choices = Object.entries(PURPOSES).map(([purpose, [label, hint]]) => {
    const [yes, no] = [true, false].map((answer) =>
      h("input", {
        type: "radio",
        name: purpose,
        required: true,
        checked: held?.[purpose] === answer,
      }),
    );
    const element = h(
      "fieldset.row.consent-purpose",
      { "aria-label": label },
      h("", h("strong", label), h("p", h("small", hint))),
      h(".row.end", h("label.check", yes, "Yes"), h("label.check", no, "No")),
    );
    return { purpose, yes, element };
  });
  const date = h("input", { type: "date", value: today(), max: today(), required: true });
  const body = [choices.map((choice) => choice.element), field("Date of the answers", date)];
  dialog(`Consent of ${code}`, body, "Record consent", async () => {
    const answers = Object.fromEntries(choices.map(({ purpose, yes }) => [purpose, yes.checked]));
    await call("record_consent", { code, ...answers, given_on: date.value });
    await done();
  });
}
