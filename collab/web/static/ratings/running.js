// A study that has opened: flags, the raters' progress, and the report.

import { badge, button, dialog, fill, h, notice, plural, table } from "../dom.js";
import { download } from "../transfer.js";
import { picker } from "./drawing.js";
import { reportSections } from "./report.js";
import { actionButton, duration, labelled, meter } from "./shared.js";

export function runningPage(study, act, reload) {
  const { design, sample, remarks } = study;
  const open = study.status === "open";
  const [problem, report] = [
    h(""),
    h(".stack", !study.blind && h("p.muted", "Working out the report…")),
  ];

  function reassign(leaving) {
    const others = study.annotators.filter(({ id }) => id !== leaving?.id);
    const takers = picker(
      "Give them to",
      others.map(({ id, name }) => [id, name]),
      () => false,
    );
    const title = leaving
      ? `Reassign the unfinished outputs of ${leaving.name}`
      : "Add raters where they are short";
    const note = h(
      "small",
      "Nobody is given an output twice, or their own text. Answers already given stay.",
    );
    dialog(title, h(".ratings.stack", takers, note), "Reassign", async () => {
      await act("reassign_outputs", { raters: takers.chosen(), leaving: leaving?.id ?? null });
      await reload();
    });
  }

  const raterRow = (rater) => [
    [rater.name, " ", rater.excluded && badge("danger", `Excluded: ${rater.excluded}`)],
    h(
      ".row",
      meter(rater.done + rater.skipped, rater.assigned),
      `${rater.done + rater.skipped} of ${rater.assigned}`,
    ),
    duration(rater.seconds),
    open &&
      rater.done + rater.skipped < rater.assigned &&
      button("Reassign", () => reassign(rater), { className: "small" }),
  ];
  const save = (history) => () => download("ratings", { study_id: study.id, history });
  const toggle = () => act("close_study", { closed: open }).then(reload);
  const flags = remarks.filter((remark) => remark.harmful);
  const others = remarks.filter((remark) => !remark.harmful);

  if (!study.blind) {
    act("study_report").then(
      (found) => fill(report, reportSections(found, design.questions)),
      (error) => fill(report, notice("error", error.message)),
    );
  }
  return [
    h(
      "p.muted",
      `${plural(study.items, "item")} (seed ${sample.seed}), ${plural(study.outputs, "distinct output")}, ` +
        `${plural(design.raters_per_item, "rater")} each. ${rules(design)}`,
    ),
    h(
      ".row",
      actionButton("Refresh", problem, reload),
      !study.blind && actionButton("Download the ratings", problem, save(false)),
      !study.blind && actionButton("Download their history", problem, save(true)),
      actionButton(open ? "Close the study" : "Reopen the study", problem, toggle, "end"),
    ),
    problem,
    flags.length > 0 &&
      h(
        "details.card.flags",
        { open: flags.length <= 5 },
        h("summary", plural(flags.length, "harmful flag")),
        flags.map(remark),
      ),
    h(
      "section.card.stack",
      { "aria-label": "Progress" },
      h("h2", "Progress"),
      table(["Rater", "Finished", "Active time", ""], study.raters.map(raterRow)),
      study.short > 0 &&
        notice(
          "warn",
          `Short of raters, through skips, exclusions or authorship: ${plural(study.short, "output")}.`,
          open &&
            h(
              ".row",
              button("Add raters", () => reassign()),
            ),
        ),
    ),
    others.length > 0 &&
      h("details.card", h("summary", `Comments and skips (${others.length})`), others.map(remark)),
    report,
    h(
      "details.card",
      h("summary", "Instructions and questions"),
      h(
        ".stack.fold",
        h("p.prose", design.instructions),
        design.questions.map(({ key, text, labels }) =>
          labelled(key, `${text}\n${labels.join(" · ")}`),
        ),
      ),
    ),
  ];
}

function rules({ most_failed_checks: failed, fewest_seconds: seconds }) {
  const grounds = [
    failed !== null && `fails more than ${plural(failed, "attention check")}`,
    seconds !== null && `takes a median of under ${seconds} s`,
  ].filter(Boolean);
  return grounds.length
    ? `A rater who ${grounds.join(" or ")} is excluded.`
    : "There are no rules for excluding raters.";
}

const remark = ({ rater, item, systems, source, text, comment, skip_reason }) =>
  h(
    ".stack.previewed",
    h(
      ".row",
      h("strong", rater),
      h("small", item),
      systems.map((name) => badge("plain", name)),
    ),
    h(".pair", labelled("Source", source), labelled("Rewrite", text)),
    comment && h("blockquote.prose", comment),
    skip_reason && h("blockquote.prose", `Skipped: ${skip_reason}`),
  );
