// The bar at the top of every page, and the help that it opens.

import { about, call } from "./api.js";
import { MODIFIER, button, dialog, fill, h, region } from "./dom.js";

const MODEL_STATES = {
  loading: "Model loading…",
  failed: "Model unavailable",
  suspended: "Active policy suspended",
};

export const SYNTHETIC =
  "The starter policy was trained on synthetic examples. Its scores are not clinical evidence.";
const RETRAINED =
  "A retrained policy has also learned from logged sessions. Its scores are estimates, not clinical evidence.";

export const scoresCaveat = (policy) =>
  policy === "starter" ? SYNTHETIC : `Policy: ${policy}. ${RETRAINED}`;

export const TERMS = {
  Q: "The policy's estimate, from 0 to 1, of how well this course of messages will turn out, given the context and the earlier stages. Use it to compare wordings. It is not this patient's chance of recovery.",
  NLL: "How surprising the wording is to a general model of English. Lower reads more naturally. Suggestions are listed by it, and it says nothing about whether the advice is right.",
  Similarity: "How close a suggestion stays to the meaning of your draft. 1 means the same.",
  Trace:
    "The policy searches in small steps. Latent Q is the score it aims for inside the model, which can be too hopeful. Verified Q is the score of the words that each step gives, read afresh. The steps' texts have not passed the safety checks, and are not suggestions.",
};

const SHORTCUTS = [
  [`${MODIFIER} Enter`, "Ask for suggestions, or ask again"],
  [`${MODIFIER} Shift Enter`, "Commit the stage and copy its text"],
  ["Enter", "Take the highlighted next step: accept, then commit"],
  ["1 to 5", "Accept that suggestion"],
  ["E", "Accept the recommended suggestion and edit it"],
  ["K", "Keep your draft"],
  ["U", "Undo the last acceptance"],
  ["Esc", "Leave the text box, so that single keys work"],
];

export function showHelp() {
  const list = (pairs, term) =>
    h(
      "dl",
      pairs.map(([name, text]) => [term(name), h("dd", text)]),
    );
  dialog("Scores and shortcuts", [
    h("p", `${SYNTHETIC} ${RETRAINED}`),
    list(Object.entries(TERMS), (name) => h("dt", name)),
    list(SHORTCUTS, (keys) => h("dt", h("kbd", keys))),
  ]);
}

export function mount(root) {
  const model = region("span.model", (state) => MODEL_STATES[state]);
  const link = (href, label) =>
    h("a", { href, "aria-current": location.pathname === href.split("#")[0] && "page" }, label);
  fill(
    root,
    h("a.brand", { href: "/#" }, h("img", { src: "/page/icon.svg", alt: "" }), "Stagewise"),
    h(
      "nav",
      about.pages.map(([path, title]) => link(path === "/" ? "/#" : path, title)),
    ),
    model,
    button("Help", showHelp, { className: "quiet" }),
    button("◐", toggleTheme, { className: "quiet", "aria-label": "Switch between light and dark" }),
    h("a.user", { href: "/account", title: "Your account" }, about.user.name),
    h(
      "form",
      { method: "post", action: "/sign-out" },
      h("button.quiet", { type: "submit" }, "Sign out"),
    ),
  );
  if (localStorage.theme) document.body.classList.toggle("dark", localStorage.theme === "dark");

  const watchModel = async () => {
    model.show(about.policy_state);
    model.title = about.policy_failure;
    if (!MODEL_STATES[about.policy_state]) return;
    Object.assign(about, await call("about").catch(() => ({})));
    setTimeout(watchModel, 2000);
  };
  if (about.user.roles.some((role) => ["clinician", "admin"].includes(role))) watchModel();
}

function toggleTheme() {
  localStorage.theme = document.body.classList.toggle("dark") ? "dark" : "light";
}
