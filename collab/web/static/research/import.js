// Importing a file: a preview, the mapping of its columns, and a dry run before anything is stored.

import { button, check, field, fill, h, notice, table } from "../dom.js";
import { upload } from "../transfer.js";
import { card, latest, same, select } from "./parts.js";

const MAIN_COLUMNS = 11;
const ENCODINGS = {
  "": "UTF-8, UTF-16 or Western",
  cp1252: "Western (Windows-1252)",
  cp1250: "Central European (Windows-1250)",
  cp1251: "Cyrillic (Windows-1251)",
  cp1253: "Greek (Windows-1253)",
  cp1254: "Turkish (Windows-1254)",
  cp1257: "Baltic (Windows-1257)",
  mac_roman: "Macintosh",
};

export function importPage({ tasks, endings }) {
  const [columns, verdict] = [h(".stack"), h(".stack")];
  let mapping = {};
  let unfolded = false;
  const file = h("input", {
    type: "file",
    accept: endings.join(),
    onchange: () => ((mapping = {}), fill(columns), preview()),
  });
  const task = select(
    [["", "As the file says, or intervention"], ...same(tasks.map(({ name }) => name))],
    "",
    { onchange: preview },
  );
  const encoding = select(Object.entries(ENCODINGS), "", { onchange: preview });
  const correct = h("input", { type: "checkbox", onchange: preview });
  const send = (action) => {
    const options = {
      task: task.value || null,
      encoding: encoding.value || null,
      mapping,
      correct: correct.checked,
    };
    return upload(action, file.files[0], { options: JSON.stringify(options) });
  };
  const fail = (error) => fill(verdict, notice("error", error.message));
  const lines = ({ summary, notes }) => [summary, ...notes].map((line) => h("p", line));

  const show = latest((view) => {
    const focused = document.activeElement.dataset.key;
    fill(columns, view?.header && columnsCard(view));
    if (focused) columns.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus();
    if (!view?.report) return fill(verdict, view && notice("error", view.problem));
    const { adds, attests } = view.report;
    fill(
      verdict,
      notice("info", h("strong", adds ? "Ready to import" : "Nothing new"), lines(view.report)),
      attests && h("p", view.attestation),
      adds && h(".row", button("Import", store, { className: "primary" })),
    );
  }, fail);

  function preview() {
    fill(verdict, notice("info", "Checking the file…"));
    show(file.files.length ? send("preview_trajectories") : null);
  }

  async function store() {
    const controls = [file, task, encoding, correct];
    controls.forEach((control) => (control.disabled = true));
    fill(verdict, notice("info", "Importing… Others can go on writing."));
    fill(columns);
    try {
      const report = await send("import_trajectories");
      const link = h("a", { href: "#sessions" }, "See the sessions");
      fill(verdict, notice("info", h("strong", "Imported"), lines(report), link));
      file.value = "";
    } catch (error) {
      fail(error);
    }
    controls.forEach((control) => (control.disabled = false));
  }

  function columnsCard({ header, rows, names, mapping: found }) {
    const choice = (name) =>
      field(
        name,
        select([["", "–"], ...same(header)], found[name], {
          "data-key": name,
          onchange: ({ target }) => ((mapping[name] = target.value), preview()),
        }),
      );
    const ontoggle = ({ target }) => (unfolded = target.open);
    return card(
      "Columns",
      table(
        header,
        rows.map((cells) => cells.map((cell) => h("span.excerpt", cell))),
      ),
      h(
        "p.muted",
        "Say which of your columns is which. Only draft is needed, or session and outcome for outcomes alone.",
      ),
      h(".mapping", names.slice(0, MAIN_COLUMNS).map(choice)),
      h(
        "details",
        { open: unfolded, ontoggle },
        h("summary", "More columns"),
        h(".mapping", names.slice(MAIN_COLUMNS).map(choice)),
      ),
    );
  }

  return [
    card(
      "Import",
      h(
        "p.muted",
        "A table with a row per stage, a table of outcomes by session, or an export's JSON Lines. It is checked first, and then added whole or not at all.",
      ),
      h(".filters", field("File", file), field("Task", task), field("Encoding", encoding)),
      check("Outcomes imported alone may replace earlier ones, which stay in the log", correct),
    ),
    columns,
    verdict,
  ];
}
