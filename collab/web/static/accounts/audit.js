// The audit trail, newest first.

import { call } from "../api.js";
import { button, field, fill, h, notice, table } from "../dom.js";

const FOOTNOTE =
  "Patients and sessions appear under their pseudonyms. Repeated views of one thing within 15 minutes are one event.";

export function mount(root) {
  const search = h("input", { placeholder: "A name or an action, such as export" });
  const patient = h("input", { autocomplete: "off" });
  const since = h("input", { type: "date" });
  const results = h(".stack");
  let latest = 0;

  async function show(filters, shown = []) {
    const turn = ++latest;
    let content;
    try {
      const page = await call("audit_trail", { ...filters, before_id: shown.at(-1)?.id });
      const events = [...shown, ...page.events];
      content = events.length
        ? [
            h(".card", table(["When", "Who", "What", "About"], events.map(row))),
            page.more && button("Show older events", () => show(filters, events)),
          ]
        : h(".card.empty", h("h2", "No event matches"));
    } catch (error) {
      content = notice("error", error.message);
    }
    if (turn === latest) fill(results, content);
  }

  function onsubmit(event) {
    event.preventDefault();
    show({ search: search.value, patient: patient.value, since: since.value || null });
  }

  const form = h(
    "form.row",
    { onsubmit },
    field("Words", search),
    field("Patient code", patient),
    field("Since (UTC)", since),
    h("button.primary", { type: "submit" }, "Search"),
  );
  fill(root, h(".page.stack", h("h1", "Audit trail"), form, results, h("small", FOOTNOTE)));
  show({});
}

const row = ({ at, actor, action, subject }) => [
  h("time", new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })),
  actor,
  action,
  h("span.muted", subject),
];
