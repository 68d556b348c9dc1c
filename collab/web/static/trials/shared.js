// What the list, the plan and the report of a trial share.

import { badge, h } from "../dom.js";

export const NO_POLICY = "none";

export const armTitle = (policy) => (policy === NO_POLICY ? "no suggestions" : policy);

export const linkTo = (name) => `#trials/${encodeURIComponent(name)}`;

export const statusBadge = (status) =>
  badge(
    { enrolling: "good", "following up": "warn", closed: "plain" }[status],
    status[0].toUpperCase() + status.slice(1),
  );

export function protocolList({ in_words: words, arms, library_version: version }) {
  const frozen = ({ policy, fingerprint, settings }) =>
    h(
      "details",
      h("summary", policy, " ", h("small.id", fingerprint)),
      h("pre.prose", JSON.stringify(settings, null, 2)),
    );
  const parts = {
    ...words,
    Policies: arms.filter((arm) => arm.fingerprint).map(frozen),
    Library: `Version ${version}. Later additions are left out; an entry that is retired is no longer proposed.`,
  };
  return h(
    "dl",
    Object.entries(parts).map(([heading, text]) => [h("dt", heading), h("dd", text)]),
  );
}
