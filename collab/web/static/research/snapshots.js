// Exporting, and the snapshots that export the same way later.

import { about, call } from "../api.js";
import { badge, button, check, day, dialog, field, h, table } from "../dom.js";
import { download } from "../transfer.js";
import { card, count, describe, empty, select } from "./parts.js";

function identifiedBox() {
  const box = h("input", { type: "checkbox" });
  const label = check("Keep real names, ids and dates. This is audited.", box);
  return [box, about.user.roles.includes("admin") && label];
}

/** `wanted` has a `selection`, or a `snapshot` and whether it is `identified`. */
export function exportDialog({ formats }, wanted) {
  const format = select(Object.entries(formats), "csv");
  const [identified, offer] = identifiedBox();
  dialog(
    "Export",
    [
      h("p", wanted.snapshot ?? describe(wanted.selection)),
      field(
        "Format",
        format,
        "The zip also holds a codebook and a manifest. A large one can take a minute.",
      ),
      !wanted.snapshot && offer,
    ],
    "Download",
    async () => {
      const body = { format: format.value, identified: identified.checked, ...wanted };
      const summary = JSON.parse((await download("trajectories", body)).get("X-Summary"));
      dialog(
        "Exported",
        summary.map((line) => h("p", line)),
      );
    },
  );
}

export function snapshotDialog(selection) {
  const name = h("input", { required: true, maxLength: 64 });
  const [identified, offer] = identifiedBox();
  dialog(
    "Lock a snapshot",
    [
      h("p", describe(selection)),
      field("Name", name, "It will export the same, whatever is corrected or added later."),
      offer,
    ],
    "Lock",
    async () => {
      await call("lock_snapshot", { name: name.value, selection, identified: identified.checked });
      location.hash = "snapshots";
    },
  );
}

export async function snapshotsPage(choices) {
  const snapshots = await call("list_snapshots");
  if (!snapshots.length)
    return empty(
      "No snapshots yet",
      "Choose sessions, then lock a snapshot of them for your analysis.",
    );
  const row = ({ name, identified, ...snapshot }) => [
    h(".row", h("strong", name), identified && badge("warn", "Identified")),
    day(snapshot.created_at),
    describe(snapshot.selection),
    count(snapshot.sessions),
    count(snapshot.stages),
    button("Export", () => exportDialog(choices, { snapshot: name, identified }), {
      className: "end",
    }),
  ];
  return card(
    "Snapshots",
    table(["Name", "Locked", "Of", "Sessions", "Stages", ""], snapshots.map(row)),
    h(
      "small",
      "A session is left out if its patient withdraws or refuses, or if it shows a name hidden since. The manifest says so.",
    ),
  );
}
