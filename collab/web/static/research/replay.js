// One session, stage by stage: what was written, what was offered, and what was chosen.

import { call } from "../api.js";
import { traceChart } from "../charts.js";
import { outcomeText } from "../dialogs.js";
import { badge, day, h, plural, twoPlaces } from "../dom.js";
import { card, statusBadge } from "./parts.js";

const DECISIONS = {
  accept: "Accepted",
  accept_and_edit: "Accepted to edit",
  accept_sentence: "Accepted one sentence of",
  keep: "Kept the draft",
  flag: "Flagged",
  undo: "Undid an acceptance",
  redo: "Redid an acceptance",
};

export async function replayPage(pseudonym) {
  const session = await call("replay_session", { session: pseudonym });
  const facts = [
    session.patient,
    session.task,
    `policy ${session.policy}`,
    session.arm && `arm ${session.arm}`,
    `begun ${day(session.created_at)} (shifted)`,
  ];
  return h(
    ".replay.stack",
    h("a", { href: "#sessions" }, "← All sessions"),
    h(".row", h("h2.id", session.session), statusBadge(session.status)),
    h("p.muted", facts.filter(Boolean).join(" · ")),
    session.stages.map(stageCard),
    endingCard(session),
  );
}

const diff = (pieces) =>
  h(
    "p.prose",
    pieces.map(([kind, text]) => h({ same: "span", removed: "del", added: "ins" }[kind], text)),
  );

const part = (label, ...body) => h(".step", h("h3.overline", label), h(".stack", ...body));

const signed = (number) => `${number < 0 ? "−" : "+"}${twoPlaces(Math.abs(number))}`;

function stageCard(stage) {
  const { total } = stage.phq9;
  const notes = [
    day(stage.committed_at),
    stage.q_gain !== null && `Q ${signed(stage.q_gain)}`,
    stage.edit_distance !== null &&
      `${plural(stage.edit_distance, "character")} changed after accepting`,
  ];
  const amendment = (old) => h("blockquote", h("p.prose", old.old_text), h("small", old.reason));
  return card(
    `Stage ${stage.stage}`,
    (stage.context || total !== undefined) &&
      part(
        "Context",
        stage.context && h("p.prose", stage.context),
        total !== undefined && h("small", `PHQ-9 ${total}`),
      ),
    part("Draft", h("p.prose", stage.draft)),
    stage.rounds.map((round, place) =>
      roundPart(
        round,
        place,
        stage.decisions.filter((decision) => decision.round === place),
      ),
    ),
    part(
      stage.sent ? "Sent" : "Not sent",
      diff(stage.diff),
      h("small", notes.filter(Boolean).join(" · ")),
    ),
    stage.amendments.length > 0 && part("Amended from", stage.amendments.map(amendment)),
  );
}

function roundPart(round, place, decisions) {
  const offer = (candidate, index) =>
    h(
      "li.candidate",
      h("kbd", index + 1),
      h(
        ".stack",
        diff(candidate.diff),
        h(
          ".scores",
          h("b", `Q ${twoPlaces(candidate.q)} (${signed(candidate.q - round.q)})`),
          h("span", `NLL ${twoPlaces(candidate.nll)}`),
          h("span", `Similarity ${twoPlaces(candidate.similarity)}`),
          h("span", candidate.source),
          candidate.text === round.recommended && badge("plain", "Recommended"),
        ),
      ),
    );
  const decided = ({ kind, candidate, note }) =>
    h(
      "li.row",
      badge(
        kind === "flag" ? "danger" : "good",
        DECISIONS[kind] + (candidate === null ? "" : ` ${candidate + 1}`),
      ),
      note && h("span.prose", note),
    );
  const dropped = (each) => h("li.prose", each.edit.after, " ", h("small", each.reason));
  const fold = (label, body) => h("details", h("summary.muted", label), body);
  return part(
    `Round ${place + 1}`,
    !round.shown && badge("warn", "Not shown: it came too late"),
    round.candidates.length
      ? h("ol.candidates", round.candidates.map(offer))
      : [h("p.prose.muted", round.text), h("p", `No suggestion. ${round.reason}`)],
    decisions.length ? h("ol.stack", decisions.map(decided)) : h("small", "No choice was made."),
    round.dropped.length > 0 &&
      fold(
        `${plural(round.dropped.length, "proposal")} not shown`,
        h("ul", round.dropped.map(dropped)),
      ),
    round.trace.length > 0 && fold("Search trace", traceChart(round)),
  );
}

function endingCard({ outcome, outcomes, task_definition: task, end_reason: reason }) {
  const followUp = outcomes.find(({ kind, current }) => current && kind === "phq9");
  return card(
    "Outcome",
    outcome === null ? h("p.muted", "None is recorded.") : h("strong", outcomeText(task, outcome)),
    followUp && h("p", `Follow-up PHQ-9 ${followUp.value}, ${day(followUp.observed_on)}`),
    reason && h("p.prose", `Ended because: ${reason}`),
  );
}
