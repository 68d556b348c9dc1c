// The researcher's page: all studies, or the one that the address names.

import { call } from "../api.js";
import { badge, button, check, day, dialog, field, fill, h, notice, plural } from "../dom.js";
import { upload } from "../transfer.js";
import { draftPage } from "./draft.js";
import { tableInput } from "./drawing.js";
import { reportSections } from "./report.js";
import { runningPage } from "./running.js";
import { actionButton, allStudies, meter, route, turnTo } from "./shared.js";

const STATES = { draft: ["warn", "Draft"], open: ["good", "Open"], closed: ["plain", "Closed"] };

export const mount = (root) => route(root, listPage, studyPage);

async function listPage() {
  const { studies, tasks } = await call("list_studies");
  const entry = (study) =>
    h(
      "a.card.study",
      { href: `#study/${study.id}` },
      h("strong", study.name, h("small", ` · ${study.task} · ${day(study.created_at)}`)),
      study.harmful > 0 && badge("danger", plural(study.harmful, "harmful flag")),
      study.assigned > 0 && [
        meter(study.finished, study.assigned),
        h("span.muted", `${study.finished} of ${study.assigned}`),
      ],
      badge(...STATES[study.status]),
    );
  const none = [
    h("h2", "No studies yet"),
    h(
      "p.muted",
      "In a study, annotators rate the outputs of several systems without knowing which wrote what.",
    ),
  ];
  return h(
    ".stack",
    h(
      ".row.spread",
      h("h1", "Studies"),
      button("New study", () => create(tasks), { className: "primary" }),
    ),
    studies.length ? studies.map(entry) : h(".card.empty", none),
    fileReport(),
  );
}

function create(tasks) {
  const name = h("input", { required: true, maxLength: 64 });
  const task = h(
    "select",
    tasks.map((value) => h("option", { value }, value)),
  );
  const hint = "It words the questions, and its logged stages can be the items.";
  dialog("New study", [field("Name", name), field("Task", task, hint)], "Create", async () => {
    location.hash = `study/${await call("create_study", { name: name.value, task: task.value })}`;
  });
}

function fileReport() {
  const [file, questions, repeats] = [tableInput(), h("input"), h("input", { type: "checkbox" })];
  const [problem, result] = [h(""), h(".stack")];
  const report = async () => {
    fill(result);
    if (!file.files.length) throw new Error("Choose a file first.");
    const options = { questions: questions.value, repeats: repeats.checked };
    fill(result, reportSections(await upload("ratings_report", file.files[0], options)));
  };
  const form = h(
    "details.card",
    h("summary", "Report on ratings collected elsewhere"),
    h(
      ".stack.fold",
      h(
        ".pair",
        field(
          "Ratings table",
          file,
          "A row per rating: item, rater, system, and a 1–5 column per question. It is not kept.",
        ),
        field(
          "Question columns",
          questions,
          "Separated by commas. By default, all other columns with numbers.",
        ),
      ),
      h(
        ".row.spread",
        check("Average a rater's repeats", repeats),
        actionButton("Report", problem, report),
      ),
      problem,
    ),
  );
  return [form, result];
}

async function studyPage(study_id, signal) {
  const screen = h(".stack");
  const act = (action, more) => call(action, { study_id, ...more });
  const reload = async () => {
    const study = await act("study_view");
    const heading = h(
      ".row",
      h("h1", study.name),
      badge(...STATES[study.status]),
      h(
        ".row.end",
        allStudies(),
        button("Delete", () => remove(study, act), { className: "quiet" }),
      ),
    );
    const blind =
      "You are a rater in this study, so its outputs and ratings are hidden from you. " +
      "Opening this page after you finish, or closing the study, shows them and makes your answers final.";
    const draw = study.status === "draft" ? draftPage : runningPage;
    turnTo(screen, heading, study.blind && notice("info", blind), draw(study, act, reload, signal));
  };
  await reload();
  return screen;
}

function remove(study, act) {
  const name = h("input", { autocomplete: "off" });
  const warning = "Its items and all its ratings are deleted for good. Download the ratings first.";
  const body =
    study.status === "draft"
      ? h("p", "This draft has no ratings yet.")
      : [h("p", warning), field("Type the study's name to confirm", name)];
  dialog("Delete this study", body, "Delete", async () => {
    await act("delete_study", { name: name.value });
    location.hash = "";
  });
}
