// A user's own account: their password, sign-ins and API tokens.

import { about, call } from "../api.js";
import { field, fill, h, notice, plural } from "../dom.js";
import { tokensCard } from "./tokens.js";

export async function mount(root) {
  const { has_password, sign_ins } = await call("my_account");
  const secret = (autocomplete) => h("input", { type: "password", autocomplete, required: true });
  const [current, next] = [secret("current-password"), secret("new-password")];
  const hint = "You then sign in again, on every device. Your API tokens end too.";
  fill(
    root,
    h(
      ".page.stack",
      h("h1", about.user.name),
      h("p.muted", `Roles: ${about.user.roles.join(", ")}`),
      has_password &&
        signingOut(
          "Change password",
          [field("Current password", current), field("New password", next, hint)],
          () => call("change_password", { current: current.value, new: next.value }),
        ),
      signingOut(
        "Sign out everywhere",
        h("p", `You have ${plural(sign_ins, "sign-in")}, this one included.`),
        () => call("sign_out_everywhere"),
      ),
      await tokensCard(),
    ),
  );
}

/** A form whose action ends this sign-in too. */
function signingOut(title, body, action) {
  const problem = h("");
  const onsubmit = (event) => {
    event.preventDefault();
    action().then(
      () => location.assign("/sign-in"),
      (error) => fill(problem, notice("error", error.message)),
    );
  };
  const submit = h("button", { type: "submit" }, title);
  return h("form.card.stack", { onsubmit }, h("h2", title), body, problem, submit);
}
