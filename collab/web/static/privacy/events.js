// Logging and listing one patient's adverse events.

import { call } from "../api.js";
import { badge, button, check, day, dialog, field, h, today } from "../dom.js";

const KINDS = ["worsening", "self-harm", "suicide attempt", "hospital admission", "death", "other"];
const RELATED = {
  unknown: "Relation not known",
  unrelated: "Not related",
  possibly: "Possibly related",
  probably: "Probably related",
};

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const option = (value, label) => h("option", { value }, label);

export function eventDialog(code, session_id, done) {
  const kind = h(
    "select",
    { required: true },
    option("", "–"),
    KINDS.map((name) => option(name, capital(name))),
  );
  const related = h(
    "select",
    Object.entries(RELATED).map((pair) => option(...pair)),
  );
  const date = h("input", { type: "date", value: today(), max: today(), required: true });
  const serious = h("input", { type: "checkbox" });
  const description = h("textarea");
  const body = [
    h(".pair", field("What happened", kind), field("Date", date)),
    field("Relation to the messages", related),
    check("Serious (an attempt, an admission or a death always is)", serious),
    field("Description", description, "This is a record. It does not alert anyone."),
  ];
  dialog(`Adverse event for ${code}`, body, "Log event", async () => {
    await call("log_adverse_event", {
      code,
      session_id,
      kind: kind.value,
      occurred_on: date.value,
      serious: serious.checked,
      related: related.value,
      description: description.value,
    });
    await done();
  });
}

export function eventList(events, done) {
  const retract = (event) =>
    dialog(
      "Retract this event?",
      h("p", "Do this for an entry made in error. It stays on record, but is no longer counted."),
      "Retract",
      () => call("retract_adverse_event", { event_id: event.id }).then(done),
    );
  const item = (event) =>
    h(
      "li",
      h(
        ".row",
        h("strong", capital(event.kind)),
        event.serious && badge("danger", "Serious"),
        event.retracted_by
          ? badge("plain", `Retracted by ${event.retracted_by}`)
          : button("Retract", () => retract(event), { className: "link end" }),
      ),
      h("small", `${day(event.occurred_on)} · ${RELATED[event.related]} · ${event.recorded_by}`),
      event.description && h("p.prose", event.description),
    );
  return events.length > 0 && h("ul.stack.adverse-events", events.map(item));
}
