// Drawing a draft's items, from logged stages or from a table.

import { badge, check, field, fill, h, notice, numberIn, plural } from "../dom.js";
import { upload } from "../transfer.js";
import { actionButton, labelled, meter } from "./shared.js";

const POLL_MS = 1500;
const LAYOUTS =
  "A row per output with source, system and output, or a row per source with a column per system. " +
  "Optional: item, context, patient, author. Raters see it as it is, unmasked.";

export const tableInput = (properties) =>
  h("input", { type: "file", accept: ".csv,.tsv,.txt,.xlsx,.parquet,.jsonl", ...properties });

/** Check boxes for `choices`, each [value, label]. `chosen()` gives the ticked values. */
export function picker(legend, choices, ticked) {
  const boxes = choices.map(([value]) => h("input", { type: "checkbox", checked: ticked(value) }));
  const labels = choices.map(([, label], index) => check(label, boxes[index]));
  const element = h("fieldset.picker", h("legend", legend), h(".row", labels));
  element.chosen = () => choices.filter((_, index) => boxes[index].checked).map(([value]) => value);
  return element;
}

export function drawing(study, act, signal) {
  const [problem, choice, drawn] = [h(""), h(".stack"), h(".stack")];
  const size = h("input", { type: "number", min: 1, value: study.sample.size ?? 50 });
  const seed = h("input", { type: "number", min: 0, value: study.sample.seed ?? 0 });
  const origin = h(
    "select",
    { value: study.sample.origin ?? "log", onchange: offer },
    h("option", { value: "log" }, `Logged stages of ${study.task}`),
    h("option", { value: "table" }, "A table of sources and outputs"),
  );
  const offered = h("");
  const file = tableInput({ onchange: readTable });
  let systems;
  let polling;

  function offer() {
    const usual =
      study.sample.origin === "log" ? study.sample.systems : ["draft", "recommended", "committed"];
    const logged = picker("Systems", Object.entries(study.systems), (name) => usual.includes(name));
    systems = origin.value === "log" ? logged : undefined;
    file.value = "";
    fill(offered);
    fill(choice, systems ?? [field("Table", file, LAYOUTS), offered]);
  }

  async function readTable() {
    systems = undefined;
    fill(offered);
    fill(problem);
    if (!file.files.length) return;
    try {
      const found = await upload("table_systems", file.files[0]);
      const choices = found.systems.map((name) => [name, name]);
      fill(
        offered,
        (systems = picker(`Systems, on ${plural(found.items, "source")}`, choices, () => true)),
      );
    } catch (error) {
      fill(problem, notice("error", error.message));
    }
  }

  async function draw() {
    if (!systems) throw new Error("Choose a table first.");
    const sample = { systems: systems.chosen(), size: numberIn(size), seed: numberIn(seed) };
    if (origin.value === "log") {
      const note = await act("draw_from_log", { sample });
      fill(problem, note && notice("info", note));
    } else {
      await upload("draw_from_table", file.files[0], {
        study_id: study.id,
        sample: JSON.stringify(sample),
      });
    }
    await refresh();
  }

  const refresh = async () => show(await act("study_view"));

  function show(now) {
    clearTimeout(polling);
    const again = () => act("run_policies").then(refresh);
    fill(drawn, now.items > 0 && summary(now, actionButton("Try again", problem, again)));
    if (now.awaited && !now.problem && !signal.aborted) {
      polling = setTimeout(() => refresh().catch(() => show(now)), POLL_MS);
    }
  }

  offer();
  show(study);
  // The server may have restarted since the policies were set to work.
  if (study.awaited && !study.problem) act("run_policies").catch(() => {});
  const numbers = h(
    ".three",
    field("Draw from", origin),
    field("Items", size),
    field("Seed", seed),
  );
  return [
    numbers,
    choice,
    h(".row", actionButton("Draw the items", problem, draw)),
    problem,
    drawn,
  ];
}

function summary({ items, outputs, sample, awaited, problem, preview }, tryAgain) {
  const counts =
    `${plural(items, "item")} drawn from ${sample.eligible.toLocaleString()}, with ` +
    `${plural(outputs, "distinct output")}. A text that several systems wrote is rated once.`;
  const previewed = (item) =>
    h(
      ".stack.previewed",
      labelled("Source", item.source),
      item.outputs.map(({ systems, text }) =>
        h(
          "",
          h(
            ".row.tight",
            systems.map((name) => badge("plain", name)),
          ),
          h("p.prose", text),
        ),
      ),
    );
  return [
    notice("info", counts),
    awaited > 0 &&
      (problem
        ? notice("error", problem, h(".row", tryAgain))
        : h(
            ".row",
            meter(items - awaited, items),
            `Running the policies: ${plural(awaited, "item")} to go`,
          )),
    preview.length > 0 &&
      h("details", h("summary", "Look at the first items"), preview.map(previewed)),
  ];
}
