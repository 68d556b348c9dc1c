// The Patients page: consent and adverse events by patient, the counts by arm, and withdrawals.

import { about, call } from "../api.js";
import { button, check, fill, h, notice } from "../dom.js";
import { consentBadges, consentDialog, consentSource } from "./consent.js";
import { eventDialog, eventList } from "./events.js";
import { armsCard, withdrawDialog, withdrawalsCard } from "./oversight.js";

const MORE = 50;
const holds = (...roles) => roles.some((role) => about.user.roles.includes(role));

export function mount(root) {
  const [problem, list, arms, withdrawals] = [h(""), h(".stack"), h(""), h("")];
  let shown = MORE;
  let chosen = null;
  let visit = 0;
  const restart = () => ((shown = MORE), load());
  const search = h("input", {
    type: "search",
    "aria-label": "Find a patient",
    placeholder: "Find a patient by code",
    autocomplete: "off",
    oninput: restart,
  });
  const unrecorded = h("input", { type: "checkbox", onchange: restart });

  /** Draws only the answer to the last request, since typing sends several. */
  async function load() {
    const mine = ++visit;
    try {
      const query = { search: search.value, unrecorded: unrecorded.checked, shown };
      const found = holds("clinician", "admin") && (await call("list_patients", query));
      const open = found && found.patients.find((patient) => patient.code === chosen);
      const details = open && (await detailsOf(open));
      if (mine !== visit) return;
      const focused = list.contains(document.activeElement);
      fill(list, found && patientList(found, details));
      if (focused) list.querySelector("[aria-expanded=true]")?.focus();
      fill(problem);
    } catch (error) {
      complain(error);
    }
  }

  async function reload() {
    await load();
    try {
      if (holds("admin", "researcher")) fill(arms, armsCard(await call("adverse_events_by_arm")));
      if (holds("admin"))
        fill(withdrawals, withdrawalsCard(await call("list_withdrawals"), finish));
    } catch (error) {
      complain(error);
    }
  }

  const finish = () => call("finish_withdrawals").then(reload, complain);
  const complain = (error) =>
    error.status === 401
      ? location.assign("/sign-in")
      : fill(problem, notice("error", error.message));

  function patientList({ patients, total }, details) {
    if (!total) {
      const filtered = search.value || unrecorded.checked;
      const text = filtered ? "No patient matches" : "No patients yet";
      return h(
        ".card.empty",
        h("h2", text),
        !filtered && h("p.muted", "A patient appears with their first session."),
      );
    }
    const entry = ({ code, consent }) =>
      h(
        "li",
        h(
          "button.patient",
          {
            "aria-expanded": code === chosen,
            onclick: () => ((chosen = code === chosen ? null : code), load()),
          },
          h("strong", code),
          consentBadges(consent),
          consent && h("small", consentSource(consent)),
        ),
        code === chosen && details,
      );
    return [
      h("ul.card.list", patients.map(entry)),
      h(
        ".row",
        h("small", `Showing ${patients.length.toLocaleString()} of ${total.toLocaleString()}.`),
        total > patients.length && button("Show more", () => ((shown += MORE), load())),
      ),
    ];
  }

  async function detailsOf({ code, pseudonym, consent }) {
    const [history, events] = await Promise.all(
      ["consent_history", "adverse_events"].map((action) => call(action, { code })),
    );
    const earlier = (entry) => h(".row", consentBadges(entry), h("small", consentSource(entry)));
    return h(
      ".details.stack",
      h(
        ".row",
        button("Record consent", () => consentDialog(code, consent, reload)),
        button("Log adverse event", () => eventDialog(code, null, reload)),
        holds("admin") &&
          button("Withdraw and erase", () => withdrawDialog(code, reload), {
            className: "end danger",
          }),
      ),
      h("small", `Pseudonym in exports: ${pseudonym}`),
      history.length > 1 && [h("h3.overline", "Earlier answers"), history.slice(1).map(earlier)],
      events.length > 0 && [h("h3.overline", "Adverse events"), eventList(events, reload)],
    );
  }

  fill(
    root,
    h(
      ".page.stack",
      h("h1", "Patients"),
      holds("clinician", "admin") &&
        h(".row.search", search, check("No consent recorded", unrecorded)),
      problem,
      list,
      arms,
      withdrawals,
    ),
  );
  reload();
}
