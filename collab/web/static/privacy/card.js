// Beside the editor: the patient's consent, the masking preview and adverse events.

import { call } from "../api.js";
import { button, fill, h, notice } from "../dom.js";
import { answerAll, consentBadges, consentDialog, consentSource } from "./consent.js";
import { eventDialog, eventList } from "./events.js";
import { previewDialog } from "./preview.js";

export function card(sync) {
  const body = h(".stack");
  const problem = h("");
  const complain = (error) => fill(problem, notice("error", error.message));
  let code;

  async function load() {
    const [[held], events] = await Promise.all(
      ["consent_history", "adverse_events"].map((action) => call(action, { code })),
    );
    const small = (label, onclick) => button(label, onclick, { className: "link" });
    fill(problem);
    fill(
      body,
      held ? h("", consentBadges(held), h("small", consentSource(held))) : question(),
      h(
        ".row",
        held && small("Change consent", () => consentDialog(code, held, load)),
        small("Preview masking", () => previewDialog(sync)),
        small("Log adverse event", () => eventDialog(code, sync.id, load)),
      ),
      eventList(events, load),
    );
  }

  const answer = (yes) => () => answerAll(code, yes).then(load).catch(complain);
  const question = () =>
    h(
      ".notice.warn.consent-question",
      h("strong", `Has ${code} consented to training, rating and export?`),
      h("p", "Until you answer, their text is left out of all three."),
      h(
        ".row",
        button("Yes to all three", answer(true)),
        button("No", answer(false)),
        button("Some…", () => consentDialog(code, null, load)),
      ),
    );

  function update() {
    if (code === sync.view.patient) return;
    code = sync.view.patient;
    load().catch(complain);
  }
  const title = h("h2.overline", "Consent and privacy");
  return {
    element: h("section.card.stack", { "aria-label": title.textContent }, title, body, problem),
    update,
  };
}
