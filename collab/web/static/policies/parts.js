// Small pieces that the list of policies and a policy's page share.

import { badge, h, table } from "../dom.js";
import { card } from "../research/parts.js";

/** Each verdict's colour, and its words before the other policy's name. */
export const VERDICTS = {
  better: ["good", "Estimated better than"],
  worse: ["danger", "Estimated worse than"],
  no_evidence: ["plain", "No evidence that it beats"],
};
const CHANGES = {
  added: "Trained",
  promote: "Promoted",
  rollback: "Rolled back to",
  suspend: "Suspended",
  resume: "Resumed",
  delete: "Deleted",
};

export const link = (name) => h("a", { href: `#policies/${encodeURIComponent(name)}` }, name);

export const verdictText = ({ verdict, base }) => `${VERDICTS[verdict][1]} ${base}`;

export const verdictBadge = (policy) => badge(VERDICTS[policy.verdict][0], verdictText(policy));

export const stateBadges = (policy) => [
  policy.active_for.length > 0 && badge("good", "Active"),
  policy.suspended && badge("danger", "Suspended"),
  policy.damaged && badge("danger", "Damaged"),
  policy.safe === false && badge("danger", "Failed the safety suite"),
  policy.withdrawn_patients > 0 && badge("warn", "Learned from a withdrawn patient"),
];

export function changesCard(changes) {
  const row = ({ at, actor, kind, policy, task }) => [
    new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
    `${CHANGES[kind]} ${policy}${task ? ` for ${task}` : ""}`,
    actor,
  ];
  return changes.length > 0 && card("History", table(["When", "What", "Who"], changes.map(row)));
}
