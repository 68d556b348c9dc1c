// Who has a session, beside its editor: sharing it, and handing its patient over.

import { about, call } from "../api.js";
import { button, check, dialog, field, fill, h, notice, region } from "../dom.js";

export const colleagueSelect = (names) =>
  h(
    "select",
    { required: true },
    h("option", { value: "" }, names.length ? "–" : "No other clinician has an account"),
    names.map((name) => h("option", { value: name }, name)),
  );

export function card(sync) {
  const me = about.user.name;
  const problem = h("");
  const trying = (action) => () => {
    fill(problem);
    action().catch((error) => fill(problem, notice("error", error.message)));
  };

  /** For an action that may end this user's access: what they typed is saved first. */
  async function thenStay(stays, action, more) {
    await sync.act("session_view");
    await call(action, { session_id: sync.id, ...more });
    if (stays) await sync.refresh();
    else location.hash = "";
  }

  async function share() {
    const names = await call("colleagues");
    const to = colleagueSelect(names.filter((name) => !sync.view.shared_with.includes(name)));
    const hint = "They can read and write this session until you remove them.";
    dialog("Share this session", field("Colleague", to, hint), "Share", () =>
      sync.act("share_session", { colleague: to.value }),
    );
  }

  async function handOver() {
    const to = colleagueSelect(await call("colleagues"));
    const keep = h("input", { type: "checkbox" });
    const hint = "All your sessions with this patient become theirs.";
    dialog(
      `Hand over ${sync.view.patient}`,
      [field("Colleague", to, hint), check("Keep them in my caseload, as shared", keep)],
      "Hand over",
      () =>
        thenStay(keep.checked, "hand_over_patient", {
          colleague: to.value,
          keep_access: keep.checked,
        }),
    );
  }

  const member = (owner) => (name) =>
    h(
      "li.row.spread",
      h("span.prose", name),
      [owner, name].includes(me) &&
        button(
          name === me ? "Leave" : "Remove",
          trying(() => thenStay(name !== me, "stop_sharing", { colleague: name })),
          { className: "quiet small" },
        ),
    );

  const element = region("", (owner, others) =>
    h(
      "section.card.stack",
      { "aria-label": "Clinicians" },
      h("h2.overline", "Clinicians"),
      h("ul", h("li.prose", h("strong", owner)), others.map(member(owner))),
      owner === me && h(".row", button("Share", trying(share)), button("Hand over", trying(handOver))),
      problem,
    ),
  );
  return { element, update: () => element.show(sync.view.clinician, sync.view.shared_with) };
}
