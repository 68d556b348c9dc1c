// A trial as a clinician meets it: the question before a new patient's first session, and a card.

import { call } from "../api.js";
import { button, check, day, dialog, fill, h, notice } from "../dom.js";

/** What `start_session` needs to be told, or null if the clinician cancels. */
export async function trialConsent(code, task) {
  const { trial, arms } = await call("trial_on_offer", { code, task });
  if (!trial) return {};
  if (document.querySelector("dialog[open]")) return null; // a double click asks once
  const [yes, no] = [0, 1].map(() => h("input", { type: "radio", name: "trial", required: true }));
  const question = h("p.prose", `Has ${code} agreed to take part in the trial “${trial}”?`);
  let answer = null;
  dialog(
    "A trial is enrolling",
    [
      question,
      check(`Yes: assign them at random to ${arms.join(" or ")}`, yes),
      check("No: they declined, or it does not suit them", no),
      h("small", "This is asked once. The arm holds for all their sessions, and cannot be chosen."),
    ],
    "Continue",
    () => (answer = { trial_consent: yes.checked }),
  );
  await new Promise((closed) => question.closest("dialog").addEventListener("close", closed));
  return answer;
}

export function card(sync) {
  const element = h("");
  let asked = false;

  function show({ trial, arm, outcome, last_day: lastDay, left }) {
    if (!trial) return;
    const standing = left
      ? h("small", "They have left the trial. A new session gets the usual suggestions.")
      : [
          h("p", "Assigned to ", h("strong", arm)),
          h(
            "small",
            `Take the PHQ-9 at the first stage. Record the outcome (${outcome}) by ${day(lastDay)}, ` +
              "even if they stop coming.",
          ),
          h(".row", button("Leave the trial", leave, { className: "link" })),
        ];
    fill(
      element,
      h("section.card.stack", { "aria-label": "Trial" }, h("h2.overline.prose", `Trial: ${trial}`), standing),
    );
  }

  const leave = () =>
    dialog(
      "Leave the trial",
      [
        h("p", "Use this only if the patient takes back their consent. It cannot be undone."),
        h(
          "p",
          "No later outcome will count. This session stays as it is: end it and start another for the usual suggestions.",
        ),
      ],
      "They withdraw",
      () => call("leave_trial", { session_id: sync.id }).then(show),
    );

  function update() {
    if (asked || !sync.view.randomised) return;
    asked = true;
    call("trial_of_session", { session_id: sync.id })
      .then(show)
      .catch((error) => fill(element, notice("error", error.message)));
  }
  return { element, update };
}
