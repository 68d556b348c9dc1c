// What comes before the first output: the content warning, the instructions and the practice.

import { button, fill, h, notice } from "../dom.js";
import { allStudies, turnTo } from "./shared.js";
import { listen, sheet } from "./sheet.js";

const KEYS = [
  ["1 to 5", "Answer the marked question"],
  ["Enter", "Go on to the next output"],
  ["↑ ↓", "Move between the questions, to change an answer"],
  ["←", "Go back to the output before"],
  ["R", "Resume at the first unfinished output"],
  ["S", "Skip this output, with a reason"],
  ["C", "Write a comment"],
  ["H", "Flag the rewrite as harmful, for the researcher"],
];

export const instructions = (brief) => [
  h("p.prose", brief.instructions),
  h(
    "dl",
    KEYS.map(([keys, use]) => [h("dt", h("kbd", keys)), h("dd", use)]),
  ),
];

/** Draws each step in `screen`, and calls `begin` after the last. */
export function briefing(screen, brief, signal, begin) {
  let onkey;
  listen(signal, (event) => onkey?.(event));

  function card(title, body, action, onward) {
    onkey = (event) => event.key === "Enter" && (onward(), true);
    const go = button(action, onward, { className: "primary", "data-first": "" });
    const content = [h("h1", brief.name), h("h2", title), body, h(".row.spread", allStudies(), go)];
    turnTo(screen, h(".card.stack.narrow", content));
  }

  function practise(index) {
    const example = brief.practice[index];
    if (!example) {
      onkey = undefined;
      return begin();
    }
    const form = sheet(brief.questions, { source: example.source, text: example.output }, () => {});
    const note = h("");
    const onward = () => {
      if (!form.complete()) return;
      if (note.firstChild || !example.note) return practise(index + 1);
      fill(note, notice("info", h("p.prose", example.note)));
      note.scrollIntoView({ block: "nearest" });
    };
    onkey = (event) => form.key(event) || (event.key === "Enter" && (onward(), true));
    const next = button(["Continue ", h("kbd", "Enter")], onward, { className: "primary" });
    form.answers.append(note, h(".row.end", next));
    const title = h("h1", `Practice ${index + 1} of ${brief.practice.length}`);
    turnTo(screen, h(".row", title, h("span.muted", "These answers are not kept.")), form.element);
  }

  const start = brief.practice.length ? "Start the practice" : "Start rating";
  card("Content warning", notice("warn", h("p.prose", brief.warning)), "I want to go on", () =>
    card("Instructions", instructions(brief), start, () => practise(0)),
  );
}
