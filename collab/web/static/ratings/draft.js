// A study that has not opened: its items, questions, raters and rules. Edits are saved as they are made.

import { button, dialog, field, fill, h, notice, numberIn } from "../dom.js";
import { drawing, picker } from "./drawing.js";

const TYPING_PAUSE_MS = 600;

export function draftPage(study, act, reload, signal) {
  const { design } = study;
  const status = h(".status");
  let typing;
  let saving = Promise.resolve();

  /** One save at a time, so that an earlier design never lands on a later one. */
  function save() {
    clearTimeout(typing);
    typing = undefined;
    const saved = saving.then(() => act("design_study", { design }));
    saving = saved.then(
      () => fill(status, h("span.muted", "Saved")),
      (error) => fill(status, notice("error", `Not saved. ${error.message}`)),
    );
    return saved;
  }

  function changed() {
    fill(status, h("span.muted", "Saving…"));
    clearTimeout(typing);
    typing = setTimeout(save, TYPING_PAUSE_MS);
  }
  signal.addEventListener("abort", () => typing && save());
  window.addEventListener("beforeunload", (event) => typing && event.preventDefault(), { signal });

  /** A control that edits `owner[name]`. */
  const bound = (tag, owner, name, properties = {}) =>
    h(tag, {
      maxLength: name === "instructions" ? 10_000 : tag === "textarea" ? 2000 : 300,
      ...properties,
      value: owner[name] ?? "",
      oninput: ({ target }) => {
        owner[name] = target.type === "number" ? numberIn(target) : target.value;
        changed();
      },
    });
  const number = (name, min, placeholder = "") =>
    bound("input", design, name, { type: "number", min, placeholder });

  /** An editable list. */
  function list(entries, noun, blank, draw) {
    const element = h(".stack");
    const change = (edit) => () => (edit(), changed(), show());
    const show = () =>
      fill(
        element,
        entries.map((entry, index) => {
          const remove = button(
            "Remove",
            change(() => entries.splice(index, 1)),
            { className: "quiet small" },
          );
          const title = h(".row.spread", h("h3", `${noun} ${index + 1}`), remove);
          return h(
            "fieldset.stack.entry",
            { "aria-label": `${noun} ${index + 1}` },
            title,
            draw(entry),
          );
        }),
        h(
          ".row",
          button(
            `Add a ${noun.toLowerCase()}`,
            change(() => entries.push(blank())),
          ),
        ),
      );
    show();
    return element;
  }

  const blankQuestion = () => ({
    key: "",
    text: "",
    labels: ["Not at all", "Slightly", "Moderately", "Very", "Fully"],
    example: "",
    added: true,
  });
  const questions = list(design.questions, "Question", blankQuestion, (question) => [
    h(
      ".wording",
      field("Wording", bound("input", question, "text")),
      field("Short name", bound("input", question, "key")),
    ),
    h(
      ".five",
      question.labels.map((_, point) =>
        field(String(point + 1), bound("input", question.labels, point)),
      ),
    ),
    field("Example", bound("textarea", question, "example")),
  ]);
  const blankPractice = () => ({ source: "", output: "", note: "" });
  const practice = list(design.practice, "Practice item", blankPractice, (example) => [
    h(
      ".pair",
      field("Source", bound("textarea", example, "source")),
      field("Rewrite", bound("textarea", example, "output")),
    ),
    field("Shown after the answers", bound("textarea", example, "note")),
  ]);

  const choices = study.annotators.map(({ id, name }) => [id, name]);
  const raters = picker("Raters", choices, (id) => design.raters.includes(id));
  design.raters = raters.chosen();
  raters.onchange = () => ((design.raters = raters.chosen()), changed());

  const frozen =
    "Its items, questions and exclusion rules are then frozen, and the raters can start.";
  const open = () =>
    dialog("Open this study", h("p", frozen), "Open", async () => {
      await save();
      await act("open_study");
      await reload();
    });

  const section = (title, ...content) => h("section.card.stack", h("h2", title), content);
  const fold = (title, ...content) => h("details", h("summary", title), h(".stack.fold", content));
  return [
    section("1. Items", drawing(study, act, signal)),
    section(
      "2. What raters are asked",
      field("Instructions", bound("textarea", design, "instructions")),
      field("Content warning", bound("textarea", design, "warning")),
      fold(
        "Questions",
        h("small", "Word each so that 5 is the best: success is 4 or more on all."),
        questions,
      ),
      fold("Practice round", practice),
    ),
    section(
      "3. Raters and rules",
      choices.length
        ? raters
        : notice("warn", "Nobody has the annotator role yet. Ask your admin."),
      h(
        ".four",
        field("Raters per item", number("raters_per_item", 1), "Nobody is given their own text."),
        field(
          "Attention checks",
          number("attention_checks", 0),
          "For each rater, among the outputs.",
        ),
        field(
          "Failed checks allowed",
          number("most_failed_checks", 0, "Any"),
          "A rater who fails more is excluded.",
        ),
        field(
          "Least median seconds",
          number("fewest_seconds", 1, "None"),
          "A faster rater is excluded.",
        ),
      ),
    ),
    h(
      ".row.footer",
      status,
      h(".row.end", button("Open the study", open, { className: "primary" })),
    ),
  ];
}
