// The decisions about a policy, each confirmed in a small form.

import { call } from "../api.js";
import { dialog, field, h, notice } from "../dom.js";
import { same, select } from "../research/parts.js";

const KEEPING = "Open sessions keep the policy that they began with.";

/** The tasks for which the policy could be promoted. */
export const promotable = ({ name, active }) =>
  Object.keys(active).filter((task) => active[task] !== name);

export function promoteDialog(policy, reload) {
  const { name, active, doubts } = policy;
  const tasks = promotable(policy);
  const task = select(same(tasks), tasks[0]);
  const current = active[tasks[0]];
  dialog(
    `Promote ${name}`,
    [
      tasks.length > 1
        ? field("Task", task, `Its new sessions will get ${name}.`)
        : h("p", `New sessions of ${tasks[0]} will get ${name} in place of ${current}.`),
      doubts.map((doubt) => notice("warn", doubt)),
      h("p.muted", KEEPING, " You can roll back in one step."),
    ],
    "Promote",
    () => call("promote_policy", { name, task: task.value }).then(reload),
  );
}

export function rollBackDialog(task, name, previous, reload) {
  dialog(
    `Roll back ${task}`,
    [
      h("p", `New sessions will get ${previous} in place of ${name}.`),
      h("p.muted", KEEPING, ` To stop ${name} in those too, an admin suspends it.`),
    ],
    "Roll back",
    async () => {
      const done = await call("roll_back_policy", { task });
      await reload();
      if (done.notes.length === 0) return;
      dialog(
        `Rolled back to ${done.new}`,
        done.notes.map((note) => h("p", note)),
      );
    },
  );
}

export function suspendDialog({ name, active_for: tasks, open_sessions: open }, reload) {
  dialog(
    `Suspend ${name}`,
    [
      h("p", `It stops everywhere at once. Open sessions that began with it: ${open}.`),
      h("p.muted", "Suggestions on screen can no longer be accepted. Writing goes on."),
      tasks.length > 0 &&
        notice(
          "warn",
          `New sessions of ${tasks.join(", ")} get no suggestions until another policy is active.`,
        ),
    ],
    "Suspend",
    () => call("suspend_policy", { name }).then(reload),
  );
}

export function resumeDialog({ name }, reload) {
  dialog(`Resume ${name}`, h("p", "Its sessions get suggestions again."), "Resume", () =>
    call("resume_policy", { name }).then(reload),
  );
}

export function deleteDialog({ name, needed }) {
  if (needed.length > 0)
    return dialog(
      `${name} is still needed`,
      needed.map((reason) => h("p", reason)),
    );
  dialog(
    `Delete ${name}`,
    h("p", "Its files are removed for good. The logs keep its name, which cannot be used again."),
    "Delete",
    async () => {
      await call("delete_policy", { name });
      location.hash = "policies";
    },
  );
}
