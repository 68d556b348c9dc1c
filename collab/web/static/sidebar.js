// Beside the editor: the patient's cautions, the earlier stages, their Q, and the outcome.

import { card as teamCard } from "./accounts/team.js";
import { about } from "./api.js";
import { stagesChart } from "./charts.js";
import { amendDialog, outcomeDialog, outcomeText } from "./dialogs.js";
import { badge, button, check, day, fill, h, notice, region } from "./dom.js";
import { phq9Summary } from "./phq9.js";
import { card as privacyCard } from "./privacy/card.js";
import { card as trialCard } from "./trials/taking_part.js";

export function sidebar(sync) {
  const cautions = region("", (held) => cautionsCard(sync, held));
  const earlier = region("", (stages) => stages.length > 0 && stagesCard(sync, stages));
  const chart = region(
    "",
    (points) => points.length > 0 && card("Q across the stages", stagesChart(points)),
  );
  const outcome = region("", (outcomes, due) => due && outcomeCard(sync, outcomes));
  const [privacy, trial, team] = [privacyCard(sync), trialCard(sync), teamCard(sync)];
  function update() {
    const { view } = sync;
    const points = view.stages.map(({ number, draft_q, final_q }) => ({
      number,
      draft_q,
      final_q,
    }));
    cautions.show(view.cautions);
    earlier.show(view.stages.map(({ final_q, ...shown }) => shown));
    chart.show(points.filter((point) => (point.draft_q ?? point.final_q) !== null));
    outcome.show(view.outcomes, view.committed > 0 || view.randomised);
    privacy.update();
    trial.update();
    team.update();
  }
  const cards = [privacy.element, trial.element, cautions, earlier, chart, outcome, team.element];
  return { element: h("aside.stack", cards), update };
}

const card = (title, ...body) =>
  h("section.card.stack", { "aria-label": title }, h("h2.overline", title), ...body);

function cautionsCard(sync, held) {
  const problem = h("");
  const option = (caution) => {
    const onchange = ({ target }) =>
      sync.act("set_caution", { caution, applies: target.checked }).catch((error) => {
        target.checked = held.includes(caution);
        fill(problem, notice("error", error.message));
      });
    const box = h("input", {
      type: "checkbox",
      checked: held.includes(caution),
      "data-key": caution,
      onchange,
    });
    return check(caution[0].toUpperCase() + caution.slice(1).replaceAll("_", " "), box);
  };
  return card(
    "Standing cautions",
    h(".cautions", about.cautions.map(option)),
    h("small", "They stay with the patient, and filter the suggestions."),
    problem,
  );
}

function stagesCard(sync, stages) {
  const fold = (key, label, body) => h("details", { "data-key": key }, h("summary", label), body);
  const version = (old) =>
    h(
      "blockquote",
      h("p.prose", old.text),
      h("small", `${old.sent ? "Sent" : "Not sent"}. Amended ${day(old.at)}. ${old.reason}`),
    );
  const item = (stage) => {
    const phq9 = phq9Summary(stage.phq9);
    const copy = async ({ target }) => {
      try {
        await navigator.clipboard.writeText(stage.text);
        target.textContent = "Copied";
      } catch {
        target.textContent = "Not copied";
      }
      setTimeout(() => (target.textContent = "Copy"), 2000);
    };
    const quiet = (label, onclick) =>
      button(label, onclick, { className: "quiet", "data-key": `${label}-${stage.number}` });
    return h(
      "li",
      h(
        ".row",
        h("strong", `Stage ${stage.number}`),
        h("small", day(stage.committed_at)),
        h(
          ".row.end.tight",
          quiet("Copy", copy),
          quiet("Amend", () => amendDialog(sync, stage)),
        ),
      ),
      !stage.sent && badge("warn", "Not sent"),
      h("p.prose", stage.text),
      phq9 && h("small", `PHQ-9 ${phq9}`),
      stage.context &&
        fold(`context-${stage.number}`, "Context", h("p.prose.muted", stage.context)),
      stage.amendments.length > 0 &&
        fold(`versions-${stage.number}`, "Earlier versions", stage.amendments.map(version)),
    );
  };
  return card(
    "Earlier stages",
    h("ol.timeline", { reversed: true }, stages.toReversed().map(item)),
  );
}

function outcomeCard(sync, { helped, outcome, phq9, phq9_item9: item9 }) {
  const own = helped ?? outcome;
  const measure = (held, text) => h("p", h("strong", text), " ", h("small", day(held.observed_on)));
  const followUp = phq9 ?? item9;
  return card(
    "Outcome",
    own && measure(own, outcomeText(sync.view.task, own.value)),
    followUp &&
      measure(followUp, `PHQ-9 ${phq9Summary({ total: phq9?.value, item9: item9?.value })}`),
    button(own || followUp ? "Correct outcome" : "Record outcome", () => outcomeDialog(sync), {
      className: sync.view.awaiting_outcome ? "primary" : "",
      "data-key": "outcome",
    }),
  );
}
