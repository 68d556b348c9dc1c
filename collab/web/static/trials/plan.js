// Planning a trial. The sample size and the protocol follow every change.

import { call } from "../api.js";
import { badge, check, dialog, field, fill, h, notice } from "../dom.js";
import { card, count, latest, same, select } from "../research/parts.js";
import { NO_POLICY, armTitle, linkTo, protocolList } from "./shared.js";

const number = (value, step = "any") =>
  h("input", { type: "number", value, step, min: 0, required: true });

export function planCard(tasks, { active, policies }) {
  const task = select(same(tasks.map(({ name }) => name)), tasks[0].name);
  const [outcome, control] = [h("select"), h("select")];
  const arms = h(".row");
  const [rate, gain, sd, points] = [number(50), number(15), number(), number()];
  const [power, alpha, missing, days] = [number(80), number(5), number(20), number(182, 1)];
  const forRates = h(
    ".pair",
    field("Yes in the control, %", rate),
    field("Improvement, in percentage points", gain),
  );
  const forScores = h(".pair", field("Standard deviation", sd), field("Improvement, in points", points));
  const controlField = field("Control", control);
  const result = h(".stack", { "aria-live": "polite" });
  const start = h("button.primary.end", { type: "submit", disabled: true }, "Start the trial");
  let protocol;

  const chosenTask = () => tasks.find(({ name }) => name === task.value);
  const chosenArms = () => [...arms.querySelectorAll(":checked")].map((box) => box.value);
  const offer = (list, options) => {
    const kept = options.some(([value]) => value === list.value) ? list.value : options[0]?.[0];
    fill(list, [...select(options).options]);
    list.value = kept;
  };

  function onTask() {
    const { name, outcome_label: label, outcome_type: type } = chosenTask();
    const own = type === "phq9_fall" ? [] : [["task", label]];
    offer(outcome, [...own, ["phq9", "Follow-up PHQ-9 total"]]);
    const fitting = policies.filter((policy) => [null, name].includes(policy.task));
    fill(arms, [{ name: NO_POLICY }, ...fitting].map((policy) => armBox(policy, active[name])));
  }

  const answer = latest(
    (planned) => {
      protocol = planned;
      start.disabled = false;
      const each = planned.patients / planned.arms.length;
      fill(
        result,
        h(".size", h("strong", `${count(planned.patients)} patients`), `${count(each)} in each arm`),
        protocolList(planned),
      );
    },
    (error) => fill(result, notice("warn", error.message)),
  );

  async function plan() {
    const binary = !forRates.hidden;
    const inputs = [...(binary ? [rate, gain] : [sd, points]), power, alpha, missing, days];
    if (inputs.some((input) => !input.value)) throw new Error("Fill in every number to see the size.");
    const share = (input) => input.valueAsNumber / 100;
    return call("plan_trial", {
      plan: {
        task: task.value,
        outcome: outcome.value,
        policies: chosenArms().sort((a, b) => (b === control.value) - (a === control.value)),
        ...(binary
          ? { control_rate: share(rate), difference: share(gain) }
          : { sd: sd.valueAsNumber, difference: points.valueAsNumber }),
        power: share(power),
        alpha: share(alpha),
        missing: share(missing),
        follow_up_days: days.valueAsNumber,
      },
    });
  }

  function update() {
    forScores.hidden = outcome.value === "task" && chosenTask().outcome_type === "binary";
    forRates.hidden = !forScores.hidden;
    offer(control, same(chosenArms()));
    controlField.hidden = chosenArms().includes(NO_POLICY) || chosenArms().length < 2;
    start.disabled = true;
    answer(plan());
  }

  function oninput({ target }) {
    if (target === task) onTask();
    update();
  }

  function onsubmit(event) {
    event.preventDefault();
    startDialog(protocol);
  }

  onTask();
  update();
  return card(
    "Plan a trial",
    h(
      "p.muted",
      "New patients who consent are assigned to an arm at random. Only this can show whether suggestions help.",
    ),
    h(
      ".plan",
      h(
        "form.stack",
        { oninput, onsubmit, noValidate: true },
        h(".pair", field("Task", task), field("Outcome", outcome)),
        h("fieldset", h("legend.field", "Arms"), arms),
        controlField,
        forRates,
        forScores,
        h(".pair", field("Power, %", power), field("Two-sided significance, %", alpha)),
        h(".pair", field("Missing outcomes, %", missing), field("Follow-up, in days", days)),
        start,
      ),
      result,
    ),
  );
}

function armBox({ name, suspended, safe, problem }, active) {
  const unfit = problem && (suspended ? "Suspended" : safe === false ? "Failed safety" : "Unusable");
  const checked = !unfit && [NO_POLICY, active].includes(name);
  const box = h("input", { type: "checkbox", value: name, checked, disabled: Boolean(unfit) });
  return check([armTitle(name), unfit && badge("warn", unfit)], box);
}

function startDialog({ plan, patients }) {
  const name = h("input", { required: true, maxLength: 64 });
  const arms = plan.policies.map(armTitle).join(", ");
  dialog(
    "Start the trial",
    [
      h("p", `${count(patients)} patients will be randomised among: ${arms}.`),
      field("Trial name", name, "Nothing in the protocol can be changed once it has started."),
    ],
    "Freeze and start",
    async () => {
      const frozen = await call("start_trial", { plan: { ...plan, name: name.value } });
      location.hash = linkTo(frozen.plan.name);
    },
  );
}
