// A session as anyone but its clinicians would read it.

import { call } from "../api.js";
import { button, dialog, field, fill, h, notice } from "../dom.js";

export async function previewDialog(sync) {
  const texts = h(".stack.masked", h("p.muted", "Masking…"));
  const phrases = h(".row");
  const problem = h("");
  const missed = h("input", {
    autocomplete: "off",
    onkeydown: (event) => event.key === "Enter" && (event.preventDefault(), hide()),
  });

  async function load(action, more) {
    try {
      const view = await call(action, { session_id: sync.id, ...more });
      fill(
        texts,
        h(
          "p.muted",
          `Others see this patient as ${view.pseudonym}, and the marked words replaced.`,
        ),
        view.stages.length ? view.stages.map(stage) : h("p", "Nothing has been written yet."),
      );
      fill(phrases, view.phrases.map(chip));
      fill(problem);
      return true;
    } catch (error) {
      fill(problem, notice("error", error.message));
    }
  }
  const hide = async () =>
    (await load("hide_phrase", { phrase: missed.value })) && (missed.value = "");
  const chip = (phrase) =>
    button(`${phrase} ✕`, () => load("hide_phrase", { phrase, hidden: false }), {
      className: "small",
      "aria-label": `Stop hiding ${phrase}`,
      "data-key": undefined,
    });

  dialog("Masking preview", [
    texts,
    h(".row.missed-name", field("A name that was missed", missed), button("Always hide it", hide)),
    phrases,
    problem,
  ]);
  await sync.refresh();
  await load("preview_masking");
}

const stage = ({ number, context, text }) =>
  h(
    "section",
    h("h3", `Stage ${number}`),
    context.length > 0 && h("p.prose.muted", context.map(part)),
    h("p.prose", text.map(part)),
  );

const part = ({ text, stand_in }) => (stand_in ? [h("del", text), h("ins", stand_in)] : text);
