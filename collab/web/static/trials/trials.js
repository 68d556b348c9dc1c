// The Trials tab: the trials so far and the plan of a new one, or one trial's report.

import { call } from "../api.js";
import { day, h, table } from "../dom.js";
import { card, count } from "../research/parts.js";
import { planCard } from "./plan.js";
import { armTitle, linkTo, statusBadge } from "./shared.js";
import { trialPage } from "./trial.js";

export async function trialsPage(choices, reload, item) {
  if (item) return trialPage(decodeURIComponent(item), reload);
  const [trials, policies] = await Promise.all([call("list_trials"), call("list_policies")]);
  const row = (trial) => [
    h("a", { href: linkTo(trial.name) }, trial.name),
    trial.task,
    trial.policies.map(armTitle).join(", "),
    `${count(trial.randomised)} of ${count(trial.planned)}`,
    day(trial.started_on),
    statusBadge(trial.status),
  ];
  const headings = ["Name", "Task", "Arms", "Randomised", "Started", "Status"];
  return h(
    ".trials.stack",
    trials.length > 0 && card("Trials", table(headings, trials.map(row))),
    planCard(choices.tasks, policies),
  );
}
