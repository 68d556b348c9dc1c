// A user's own tokens for the HTTP API.

import { call } from "../api.js";
import { button, day, dialog, field, fill, h, notice, table } from "../dom.js";
import { shownOnce } from "./secret.js";

const SCOPES = {
  full: "everything in the API that your roles allow",
  messaging: "fetch plans and post outcomes",
  metrics: "read the server's metrics",
};

/** Null for somebody who has no token, and whose roles open nothing in the API. */
export async function tokensCard() {
  const { scopes, days, max_days } = await call("token_choices");
  const [feedback, list] = [h(""), h("")];

  async function load() {
    const held = await call("list_tokens");
    const headings = ["Label", "Scope", "Expires", "Last used", ""];
    fill(list, held.length > 0 && table(headings, held.map(row)));
    return held.length;
  }

  function create() {
    const label = h("input", { required: true, autocomplete: "off" });
    const options = scopes.map((value) => h("option", { value }, `${value}: ${SCOPES[value]}`));
    const scope = h("select", options);
    const lasts = h("input", { type: "number", required: true, min: 1, max: max_days, value: days });
    const fields = [
      field("Label", label, "What it is for, such as the system that will hold it."),
      field("Scope", scope),
      field("Days until it expires", lasts),
    ];
    dialog("New API token", fields, "Create the token", async () => {
      const body = { label: label.value, scope: scope.value, days: lasts.valueAsNumber };
      const token = await call("create_token", body);
      const advice = "It is not shown again. Keep it as you would a password.";
      fill(feedback, shownOnce("Your new token", token, "Copy the token now.", advice));
      await load();
    });
  }

  function revoke({ id, label }) {
    const warning = h("p", "Whatever uses this token is shut out at once.");
    dialog(`Revoke ${label}`, warning, "Revoke", async () => {
      await call("revoke_token", { token_id: id });
      fill(feedback, notice("info", `Revoked ${label}.`));
      await load();
    });
  }

  const row = (token) => [
    [h("strong", token.label), h("", h("small", token.id))],
    token.scope,
    day(token.expires_at),
    token.last_used_on ? day(token.last_used_on) : "Never",
    h(".row.end", button("Revoke", () => revoke(token), { className: "quiet" })),
  ];

  if (!(await load()) && !scopes.length) return null;
  const reference = h("a", { href: "/v1/docs" }, "HTTP API");
  return h(
    "section.card.stack",
    h(".row.spread", h("h2", "API tokens"), scopes.length > 0 && button("New token", create)),
    h("p", "A token lets a program act in your name through the ", reference, "."),
    feedback,
    list,
  );
}
