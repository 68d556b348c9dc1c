// The Retrain tab: what there is to learn from, the button that starts a job, and the jobs.

import { call } from "../api.js";
import { button, dialog, field, fill, h, notice } from "../dom.js";
import { card, latest, same, select } from "../research/parts.js";
import { jobsCard, leftOut, tiles } from "./jobs.js";

export async function trainingPage({ tasks }) {
  const snapshots = (await call("list_snapshots")).filter(({ identified }) => !identified);
  const fullest = tasks.find(({ sessions }) => sessions) ?? tasks[0];
  const task = select(same(tasks.map(({ name }) => name)), fullest.name, { onchange: load });
  const sources = snapshots.map(({ name }) => [name, `Snapshot: ${name}`]);
  const source = select([["", "The log as it stands"], ...sources], "", { onchange: load });
  const chosen = () => ({ task: task.value, snapshot: source.value || null });
  const [data, jobs] = [h(".stack"), jobsCard()];
  const start = button("Retrain", () => offer(call("list_policies")), { className: "primary" });
  const fail = (error) => fill(data, notice("warn", error.message));
  const offer = latest((policies) => startDialog(chosen(), policies, jobs.refresh), fail);
  const show = latest(({ counts, left_out, needed }) => {
    fill(data, tiles(counts), leftOut(left_out), needed && notice("warn", needed));
    start.disabled = Boolean(needed);
  }, fail);
  function load() {
    start.disabled = true;
    show(call("training_data", chosen()));
  }
  load();
  return [
    card(
      "What there is to learn from",
      h(".filters", field("Task", task), field("Sessions", source), start),
      data,
      h(
        "small",
        "Only masked text of patients who consent to training is used, with the suggestions that were accepted, flagged or rated. The new policy is not used until somebody promotes it.",
      ),
    ),
    jobs.element,
  ];
}

function startDialog(chosen, { active, policies }, started) {
  const name = h("input", { required: true, maxLength: 64 });
  const bases = policies
    .filter(({ task, damaged }) => !damaged && [null, chosen.task].includes(task))
    .map(({ name }) => [name, name === active[chosen.task] ? `${name} (active)` : name]);
  const base = select(bases, active[chosen.task]);
  const seed = h("input", { type: "number", value: 0, min: 0, max: 2 ** 32 - 1, required: true });
  dialog(
    `Retrain for ${chosen.task}`,
    [
      field("Name of the new policy", name),
      h(".pair", field("Start from", base), field("Seed", seed)),
      h("small", "The new policy keeps what the one it starts from has learned."),
    ],
    "Start",
    async () => {
      const given = { name: name.value, base: base.value || null, seed: seed.valueAsNumber };
      await call("start_training", { ...chosen, ...given });
      started();
    },
  );
}
