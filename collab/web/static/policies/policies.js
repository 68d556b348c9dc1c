// The site's policies: which is active for each task, and what has been decided so far.

import { call } from "../api.js";
import { button, day, h, table } from "../dom.js";
import { card, count } from "../research/parts.js";
import { rollBackDialog } from "./actions.js";
import { changesCard, link, stateBadges, verdictBadge } from "./parts.js";
import { policyPage } from "./policy.js";

export async function policiesPage(choices, reload, item) {
  if (item) return policyPage(decodeURIComponent(item), reload);
  const { active, previous, policies, changes } = await call("list_policies");
  const byName = new Map(policies.map((policy) => [policy.name, policy]));

  const taskRow = ([task, name]) => [
    h("strong", task),
    h(
      ".row",
      link(name),
      byName.get(name).suspended && h("span.muted", "is suspended, so there are no suggestions"),
      byName.get(name).damaged && h("span.muted", "is damaged"),
    ),
    previous[task] &&
      h(
        ".row.end",
        button("Roll back", () => rollBackDialog(task, name, previous[task], reload), {
          "aria-label": `Roll back ${task}`,
        }),
      ),
  ];
  const policyRow = (policy) => [
    link(policy.name),
    policy.task ?? (policy.damaged ? "–" : "Any"),
    policy.added_at ? day(policy.added_at) : "–",
    policy.verdict ? verdictBadge(policy) : "–",
    h(".row", stateBadges(policy)),
    count(policy.open_sessions),
  ];
  const headings = ["Name", "Task", "Trained", "Comparison", "State", "Open sessions"];
  return h(
    ".stack.policies",
    card(
      "Active policies",
      table(["Task", "New sessions get", ""], Object.entries(active).map(taskRow)),
      h("small", "An open session keeps the policy that it began with."),
    ),
    card(
      "All policies",
      table(headings, policies.toReversed().map(policyRow)),
      policies.length === 1 &&
        h(
          "p.muted",
          "There is only the starter. ",
          h("a", { href: "#retrain" }, "Train a new one"),
          " from your own sessions.",
        ),
    ),
    changesCard(changes),
  );
}
