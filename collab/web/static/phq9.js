// The optional PHQ-9: the total and item 9, or all nine answers.

import { about } from "./api.js";
import { button, field, fill, h, numberIn, numberSelect } from "./dom.js";

export const FREQUENCIES = [
  "0 · Not at all",
  "1 · Several days",
  "2 · More than half the days",
  "3 · Nearly every day",
];
export const TOTALS = Array.from({ length: 28 }, (_, total) => String(total));
export const ITEM_9 = "Item 9: thoughts of death or self-harm";

export function phq9Summary({ total, item9, answers }, worsened) {
  const answered = answers?.filter((answer) => answer !== null).length;
  return [
    total != null ? `total ${total}` : answered && `${answered} of 9 answered`,
    item9 != null && `item 9: ${item9}`,
    worsened && `worsened most: ${about.phq9_items[worsened - 1]}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function phq9Form(sync) {
  const summary = h("span.muted");
  const body = h(".stack");
  const element = h("details.phq9", h("summary", "PHQ-9 ", summary), body);
  const set = (changes) => sync.edit({ phq9: { ...sync.work.phq9, ...changes } });
  let number;

  function draw() {
    const { answers, total, item9 } = sync.work.phq9;
    const switchTo = (label, changes) =>
      h(
        "",
        button(label, () => (set(changes()), draw()), { className: "link" }),
      );
    if (answers) {
      const short = () => ({ answers: null });
      const legend = h(
        "small",
        "Over the last two weeks: ",
        FREQUENCIES.join(", ").replaceAll(" ·", "").toLowerCase(),
      );
      return fill(
        body,
        legend,
        h("", answers.map(item)),
        switchTo("Enter only the total and item 9", short),
      );
    }
    const select = (name, labels, value) =>
      numberSelect(labels, value, { onchange: ({ target }) => set({ [name]: numberIn(target) }) });
    const nine = () => ({ answers: [...Array(8).fill(null), sync.work.phq9.item9], total: null });
    fill(
      body,
      h(
        ".row",
        field("PHQ-9 total", select("total", TOTALS, total)),
        field(ITEM_9, select("item9", FREQUENCIES, item9)),
      ),
      switchTo("Enter all nine answers", nine),
    );
  }

  function item(answer, index) {
    const label = `${index + 1}. ${about.phq9_items[index].replace(/^./, (c) => c.toUpperCase())}`;
    const choice = (text, value) => {
      const onchange = () => {
        const answers = sync.work.phq9.answers.with(index, value);
        set({ answers, ...derived(answers) });
      };
      const name = `phq9-${index}`;
      const radio = h("input", {
        type: "radio",
        name,
        checked: answer === value,
        "aria-label": text,
        onchange,
      });
      return h("label", { title: text }, radio, value ?? "–");
    };
    const choices = [choice("Not answered", null), FREQUENCIES.map(choice)];
    return h(
      ".item",
      { role: "radiogroup", "aria-label": label },
      h("span", label),
      h(".scale", choices),
    );
  }

  function update(replaced, busy) {
    const stage = sync.view.open_stage;
    element.inert = busy;
    if (replaced) draw();
    if (number !== stage?.number) element.open = false;
    number = stage?.number;
    // The other form is offered only while switching to it would drop nothing.
    const { answers, total } = sync.work.phq9;
    body.querySelector(".link").hidden = (answers?.slice(0, 8) ?? [total]).some(
      (value) => value != null,
    );
    summary.textContent = phq9Summary(sync.work.phq9, stage?.worsened_item) || "optional";
  }

  return { element, update };
}

const derived = (answers) => ({
  total: answers.includes(null) ? null : answers.reduce((sum, answer) => sum + answer),
  item9: answers[8],
});
