// The tasks, and the form that defines one.

import { call } from "../api.js";
import { button, check, dialog, field, h, table } from "../dom.js";
import { card, count, select } from "./parts.js";

const OUTCOMES = { binary: "Yes or no", score: "A score", phq9_fall: "The fall in PHQ-9" };
const LOCKS = { report: "Reports", list: "Lists under a heading" };

const lockName = (lock) => LOCKS[lock] ?? lock[0].toUpperCase() + lock.slice(1);

export function tasksPage({ tasks, locks }, reload) {
  const row = (task) => [
    h("strong.whole", task.name),
    h("", h("p", task.outcome_label), h("small", scale(task))),
    task.questions.length ? task.questions.map(({ text }) => h("p", text)) : "The default three",
    [...task.locks.map(lockName), ...task.locked_phrases.map((text) => `“${text}”`)].join(", ") ||
      "Nothing",
    count(task.sessions),
    !task.sessions &&
      task.name !== "intervention" &&
      button("Edit", () => taskDialog(task, locks, reload)),
  ];
  const blank = {
    outcome_type: "binary",
    higher_is_better: true,
    questions: [],
    locks,
    locked_phrases: [],
  };
  return card(
    "Tasks",
    table(["Name", "Outcome", "Rating questions", "Never edited", "Sessions", ""], tasks.map(row)),
    h(
      ".row.spread",
      h("small", "A task is fixed once it has a session."),
      button("New task", () => taskDialog(blank, locks, reload), { className: "primary" }),
    ),
  );
}

function scale({ outcome_type: type, lowest, highest, higher_is_better: higher }) {
  if (type === "binary") return `${higher ? "Yes" : "No"} is better`;
  return type === "score"
    ? `${lowest} to ${highest}, ${higher ? "higher" : "lower"} is better`
    : OUTCOMES[type];
}

function taskDialog(task, locks, reload) {
  const input = (value, more) => h("input", { value, ...more });
  const bound = (value) => input(value, { type: "number", step: "any" });
  const box = (checked) => h("input", { type: "checkbox", checked });
  const linesOf = (area) => area.value.split("\n").filter((line) => line.trim());
  const name = input(task.name, { required: true, maxLength: 64, readOnly: Boolean(task.name) });
  const label = input(task.outcome_label, {
    required: true,
    placeholder: "Is the review positive?",
  });
  const type = select(Object.entries(OUTCOMES), task.outcome_type, { onchange: fit });
  const [lowest, highest] = [bound(task.lowest), bound(task.highest)];
  const bounds = h(".pair", field("Lowest score", lowest), field("Highest score", highest));
  const lower = box(!task.higher_is_better);
  const direction = check("A lower score, or no, is better", lower);
  const questions = h("textarea", {
    value: task.questions.map(({ key, text }) => `${key} = ${text}`).join("\n"),
    placeholder: "effective = How positive is the rewrite?",
  });
  const boxes = locks.map((lock) => box(task.locks.includes(lock)));
  const phrases = h("textarea", { value: task.locked_phrases.join("\n") });
  function fit() {
    bounds.hidden = type.value !== "score";
    lowest.required = highest.required = !bounds.hidden;
    direction.hidden = type.value === "phq9_fall";
  }
  fit();
  const question = (line) => {
    const [, key, text] = line.match(/(.*?)=(.*)/) ?? [];
    if (!text) throw new Error("Write each question as a short name, =, and its wording.");
    return { key, text };
  };
  dialog(
    task.name ? "Edit the task" : "New task",
    [
      h(".pair", field("Name", name), field("Outcome", type)),
      field("What the outcome asks", label),
      bounds,
      direction,
      field(
        "Rating questions",
        questions,
        "One to a line, rated 1 to 5. Leave it empty for the default three.",
      ),
      h(
        "fieldset",
        h("legend.field", "Sentences that are never edited"),
        h(
          ".row",
          locks.map((lock, place) => check(lockName(lock), boxes[place])),
        ),
      ),
      field("Phrases that lock their sentence", phrases, "One to a line."),
    ],
    "Save task",
    async () => {
      await call("define_task", {
        task: {
          name: name.value,
          outcome_type: type.value,
          outcome_label: label.value,
          ...(!bounds.hidden && { lowest: lowest.valueAsNumber, highest: highest.valueAsNumber }),
          higher_is_better: !lower.checked,
          questions: linesOf(questions).map(question),
          locks: locks.filter((_, place) => boxes[place].checked),
          locked_phrases: linesOf(phrases),
        },
      });
      await reload();
    },
  );
}
