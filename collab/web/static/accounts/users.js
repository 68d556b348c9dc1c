// The admin's list of users: inviting, changing roles, and ending access.

import { about, call } from "../api.js";
import { badge, button, check, dialog, field, fill, h, notice, plural, table } from "../dom.js";
import { shownOnce } from "./secret.js";
import { colleagueSelect } from "./team.js";

const ROLES = {
  clinician: "writes messages, and sees their own and shared sessions",
  annotator: "rates the masked items assigned to them",
  researcher: "sees de-identified data",
  admin: "manages accounts, and can export identified text",
};
const STATE_KINDS = { active: "good", blocked: "warn", "needs a link": "warn", disabled: "danger" };

export function mount(root) {
  const feedback = h("");
  const list = h(".card");
  let users = [];

  async function load() {
    try {
      users = await call("list_users");
      fill(list, table(["Name", "Roles", "State", "Sign-ins", ""], users.map(row)));
    } catch (error) {
      fill(feedback, notice("error", error.message));
    }
  }

  /** Run an action from a dialog, then show its outcome above the fresh list. */
  async function act(action, body, outcome) {
    const result = await call(action, body);
    await load();
    fill(feedback, outcome(result));
    feedback.scrollIntoView({ block: "nearest" });
  }
  const said = (text) => () => notice("info", text);

  function invite(known = "") {
    const name = h("input", { value: known, required: true, autocomplete: "off" });
    const roles = rolePicker(["clinician"]);
    dialog("Invite a colleague", [field("Name", name), roles], "Create the link", () =>
      act("invite", { name: name.value, roles: roles.chosen() }, linkFor(name.value)),
    );
  }

  function changeRoles({ name, roles: held }) {
    const roles = rolePicker(held);
    dialog(`Roles of ${name}`, roles, "Save", async () => {
      await act("set_roles", { name, roles: roles.chosen() }, said(`Changed the roles of ${name}.`));
      if (name === about.user.name) location.reload(); // the menu has changed
    });
  }

  function handOver({ name, sessions }) {
    const others = users.filter(
      (user) => user.name !== name && user.roles.includes("clinician") && user.state !== "disabled",
    );
    const to = colleagueSelect(others.map((user) => user.name));
    const code = h("input", { autocomplete: "off" });
    const hint = `If this is empty, ${name} loses access to ${plural(sessions, "session")}.`;
    const fields = [field("Colleague", to), field("Only this patient", code, hint)];
    dialog(`Hand over the caseload of ${name}`, fields, "Hand over", () =>
      act("hand_over_caseload", { name, colleague: to.value, code: code.value }, (count) =>
        notice("info", `Handed ${plural(count, "session")} to ${to.value}.`),
      ),
    );
  }

  function row(user) {
    const { name, roles, state } = user;
    const other = roles.length > 0 && name !== about.user.name;
    const quiet = (label, onclick) => button(label, onclick, { className: "quiet" });
    const confirmed = (label, text, action, outcome) =>
      quiet(label, () =>
        dialog(`${label}: ${name}`, h("p", text), label, () => act(action, { name }, outcome)),
      );
    return [
      h("strong", name),
      roles.join(", "),
      [
        badge(STATE_KINDS[state] ?? "plain", state),
        user.single_sign_on && h("small", " by single sign-on"),
      ],
      user.sign_ins,
      h(
        ".row.end.tight",
        user.sessions > 0 && quiet("Hand over", () => handOver(user)),
        roles.length ? quiet("Roles", () => changeRoles(user)) : quiet("Invite", () => invite(name)),
        other &&
          user.sign_ins > 0 &&
          confirmed(
            "Revoke sign-ins",
            "They are signed out everywhere, and can sign in again.",
            "sign_out_user",
            said(`Signed ${name} out.`),
          ),
        other &&
          confirmed(
            state === "disabled" ? "Enable" : "Reset",
            "Any password, sign-ins and API tokens end now. You get a one-time link that lets them back in.",
            "reset_user",
            linkFor(name),
          ),
        other &&
          state !== "disabled" &&
          confirmed(
            "Disable",
            "They are signed out and kept out. Their sessions and ratings stay.",
            "disable_user",
            said(`Disabled ${name}.`),
          ),
      ),
    ];
  }

  const add = button("Invite a colleague", () => invite(), { className: "primary" });
  fill(root, h(".page.stack", h(".row.spread", h("h1", "Users"), add), feedback, list));
  load();
}

function rolePicker(held) {
  const boxes = Object.keys(ROLES).map((value) =>
    h("input", { type: "checkbox", value, checked: held.includes(value) }),
  );
  const picker = h(
    "fieldset.stack.role-picker",
    { "aria-label": "Roles" },
    boxes.map((box) => check([h("b", box.value), h("span.muted", ROLES[box.value])], box)),
  );
  picker.chosen = () => boxes.filter((box) => box.checked).map((box) => box.value);
  return picker;
}

const linkFor = (name) => (link) =>
  shownOnce(
    "One-time link",
    link,
    `Give this link to ${name} alone.`,
    "It works once, within three days, and is not shown again.",
  );
