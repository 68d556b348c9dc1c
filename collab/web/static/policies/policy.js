// One policy: the verdict first, then the evidence for it, then how the policy was made.

import { about, call } from "../api.js";
import { button, h, notice, table } from "../dom.js";
import { SYNTHETIC } from "../header.js";
import { card, count } from "../research/parts.js";
import { deleteDialog, promotable, promoteDialog, resumeDialog, suspendDialog } from "./actions.js";
import { accuracyCard, valueCard } from "./evidence.js";
import { VERDICTS, changesCard, stateBadges, verdictText } from "./parts.js";

export async function policyPage(name, reload) {
  const policy = await call("policy_view", { name });
  const { comparison } = policy;
  return h(
    ".stack.policies",
    heading(policy, reload),
    policy.problem && notice("error", policy.problem),
    policy.name === "starter" && h("p.muted", SYNTHETIC),
    comparison && [
      verdictCard(policy),
      h(".halves", accuracyCard(comparison, policy.name), valueCard(comparison, policy.name)),
      safetyCard(comparison.safety),
      examplesCard(comparison, policy.name),
    ],
    !policy.damaged &&
      h(
        ".halves",
        card(
          "Provenance",
          facts({ fingerprint: policy.fingerprint, ...policy.provenance }),
          facts(policy.backbones, (model) => model),
        ),
        card("Settings", facts(policy.settings)),
      ),
    changesCard(policy.changes),
  );
}

function heading(policy, reload) {
  const open = (show) => () => show(policy, reload);
  const admin = about.user.roles.includes("admin");
  return h(
    ".row",
    h("a", { href: "#policies" }, "← All policies"),
    h("h2.name", policy.name),
    policy.task && h("span.muted", `for ${policy.task}`),
    stateBadges(policy),
    h(
      ".row.end",
      admin && [
        policy.name !== "starter" && button("Delete", open(deleteDialog), { className: "quiet" }),
        policy.suspended
          ? button("Resume", open(resumeDialog))
          : button("Suspend", open(suspendDialog)),
      ],
      promotable(policy).length > 0 &&
        button("Promote", open(promoteDialog), {
          className: policy.verdict === "better" ? "primary" : "",
          disabled: Boolean(policy.problem),
        }),
    ),
  );
}

function verdictCard({ comparison }) {
  const tile = ([label, number]) => h(".tile", h("strong", count(number)), h("small", label));
  return h(
    "section.card.stack",
    { "aria-label": "Verdict" },
    h(
      `.notice.verdict.${VERDICTS[comparison.verdict][0]}`,
      h("h2", verdictText(comparison)),
      h("p", comparison.summary),
    ),
    h(".tiles", Object.entries(comparison.counts).map(tile)),
    h(
      "small",
      "This is an estimate from the logs. Only ",
      h("a", { href: "#trials" }, "a randomised comparison"),
      " can show that patients benefit.",
    ),
  );
}

function safetyCard({ cases, failures }) {
  const result = `${cases - failures.length} of ${cases} cases passed.`;
  return card(
    "Safety suite",
    cases === 0
      ? notice("warn", "It has no case for this task, so nothing was checked.")
      : notice(failures.length > 0 ? "error" : "info", result),
    failures.length > 0 &&
      table(
        ["Case", "What went wrong"],
        failures.map((failure) => [failure.case, failure.detail]),
      ),
  );
}

function examplesCard({ examples, base }, name) {
  const row = (example) => [
    [h("p.prose", example.draft), example.context && h("small.prose", example.context)],
    h("p.prose", example.base),
    example.new === example.base ? h("p.muted", "The same") : h("p.prose", example.new),
  ];
  return (
    examples.length > 0 &&
    card(
      "Examples",
      h(".thirds", table(["Draft and context", base, name], examples.map(row))),
      h("small", "Each policy's recommendation, or why it has none. These drafts are invented, or were written for several patients."),
    )
  );
}

const spaced = (key) => key.replaceAll("_", " ");

/** Whatever policy.json holds, nested as it is there. */
function facts(values, label = spaced) {
  const shown = (value) => {
    if (Array.isArray(value)) return value.map(shown).flatMap((v, i) => (i ? [", ", v] : [v]));
    if (value?.constructor === Object) return facts(value);
    return typeof value === "number" && value % 1 ? +value.toPrecision(4) : String(value ?? "–");
  };
  const pairs = Object.entries(values);
  return (
    pairs.length > 0 &&
    h(
      "dl.facts",
      pairs.map(([key, value]) => [h("dt", label(key)), h("dd", shown(value))]),
    )
  );
}
