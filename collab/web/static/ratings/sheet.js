// One output with its questions, as rated in practice and in earnest.

import { fill, h, notice, plural } from "../dom.js";
import { labelled } from "./shared.js";

/** `onscore(key, value)` hears each answer. `key(event)` says whether it used the key. */
export function sheet(questions, output, onscore) {
  const scores = { __proto__: null, ...output.scores };
  const unanswered = () => questions.findIndex((question) => !scores[question.key]);
  const hint = h("");
  const rows = questions.map((question, place) =>
    questionRow(question, scores[question.key], (value) => answer(place, value)),
  );
  let cursor;

  function point(place, scroll = true) {
    cursor = Math.max(0, Math.min(place, questions.length));
    rows.forEach((row, each) => row.classList.toggle("current", each === cursor));
    if (scroll) rows[cursor]?.scrollIntoView({ block: "nearest" });
  }

  function answer(place, value) {
    const { key } = questions[place];
    rows[place].querySelectorAll("input")[value - 1].checked = true;
    if (scores[key] !== value) onscore(key, (scores[key] = value));
    fill(hint);
    point(place + 1);
  }

  function key(event) {
    // By position as well, since some keyboards need Shift for digits.
    const digit = event.key.match(/^[1-5]$/) ?? event.code.match(/(?<=^Digit)[1-5]$/);
    if (digit) cursor < questions.length && answer(cursor, Number(digit[0]));
    else if (["ArrowUp", "Backspace"].includes(event.key)) point(cursor - 1);
    else if (event.key === "ArrowDown") point(cursor + 1);
    else return false;
    return true;
  }

  /** Whether every question is answered. If not, it points at the first that is not. */
  function complete() {
    if (unanswered() < 0) return true;
    point(unanswered());
    fill(hint, notice("warn", "Answer every question first."));
    return false;
  }

  point(unanswered(), false);
  const texts = h(
    ".stack.texts",
    output.earlier?.length > 0 && earlierStages(output.earlier),
    h(
      ".card.stack",
      output.context && labelled("Context", output.context),
      h(".source", labelled("Source", output.source)),
    ),
    h(".card.rewrite", labelled("Rewrite", output.text)),
  );
  const answers = h(".stack.answers", rows, hint);
  const element = h(".sheet", { tabIndex: -1, "data-first": "" }, texts, answers);
  // After a click, the keys go on working as before.
  answers.onclick = (event) => event.detail && event.target.closest(".point") && setTimeout(focus);
  const focus = () => element.focus({ preventScroll: true });
  return { element, answers, key, complete, focus };
}

const questionRow = (question, chosen, choose) =>
  h(
    "fieldset.question",
    h("legend", question.text),
    h(
      ".points",
      question.labels.map((label, index) =>
        h(
          "label.point",
          h("input", {
            type: "radio",
            name: question.key,
            checked: chosen === index + 1,
            onchange: () => choose(index + 1),
          }),
          h("b", String(index + 1)),
          h("span", label),
        ),
      ),
    ),
    h("small", question.example),
  );

const earlierStages = (stages) =>
  h(
    "details.card",
    { open: true },
    h("summary", plural(stages.length, "earlier stage")),
    h(
      ".stack.earlier",
      { tabIndex: 0 },
      stages.map((stage, index) =>
        h(
          "",
          h("span.overline", `Stage ${index + 1}`),
          stage.context && h("p.prose.muted", stage.context),
          h("p.prose", stage.text || "Nothing was sent."),
        ),
      ),
    ),
  );

/** Hands `use` the keys that are not meant for a text box, a dialog or the focused control. */
export function listen(signal, use) {
  const onkeydown = (event) => {
    const { target, key } = event;
    const own =
      target.closest("textarea, dialog") ||
      (target.closest("button, a, summary") && key === "Enter") ||
      (target.closest("input, .earlier") && key.startsWith("Arrow"));
    if (own || event.ctrlKey || event.metaKey || event.altKey) return;
    // A key that is held down must not rate the outputs that follow.
    if (!event.repeat && use(event)) event.preventDefault();
  };
  document.addEventListener("keydown", onkeydown, { signal });
}
