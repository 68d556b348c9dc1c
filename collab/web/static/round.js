// One round of suggestions: the candidates as diffs, what was left alone, and the trace.

import { traceChart } from "./charts.js";
import { badge, button, h, notice, plural, twoPlaces } from "./dom.js";
import { TERMS, showHelp } from "./header.js";

const STATES = {
  edited: ["good", "Edit offered"],
  kept: ["plain", "Looks sound"],
  locked: ["plain", "Locked"],
  flagged: ["warn", "⚠ Check this"],
  unfamiliar: ["plain", "Not assessed"],
};
const LONGEST_UNCHANGED = 160;

export function roundCard(round, current, steps) {
  const titles = {
    suggested: plural(round.candidates.length, "suggestion"),
    keep: "No change suggested",
    no_safe_edit: "No safe edit found",
  };
  const keep = button(round.kept ? "✓ Keeping your draft" : "Keep my draft", steps.keep, {
    "aria-keyshortcuts": "k",
    "data-next": round.status === "keep" ? "" : undefined,
    hidden: !round.untouched,
  });
  const flagged = round.sentences.filter((sentence) => sentence.state === "flagged");
  const whose = current && round.untouched ? "Your draft" : "The draft you asked about";
  return h(
    "section.card.stack.round",
    { "aria-label": "Suggestions" },
    !current &&
      notice("info", "The stage has changed since these were made. Ask again to use them."),
    h(
      "fieldset.stack",
      { disabled: !current },
      h(
        ".row",
        h("h2", { "aria-live": "polite" }, titles[round.status]),
        h("span.muted", `${whose}: Q ${twoPlaces(round.q)}`),
        h(".row.end", keep),
      ),
      // With a flagged sentence, the reason would only repeat its warning.
      flagged.length > 0 ? flagged.map(warning) : round.reason && h("p.muted", round.reason),
      round.candidates.length > 0 &&
        h(
          "ol.candidates",
          round.candidates.map((c, index) => candidateItem(c, index, round, steps)),
        ),
      h(
        "small",
        "Q is the policy's estimate of a good outcome, from 0 to 1. Lower NLL means more natural wording. ",
        button("More about the scores", showHelp, { className: "link" }),
      ),
      sentenceList(round, steps),
    ),
    round.trace.length > 1 &&
      h(
        "section.part",
        h("h3", "Q over the search steps"),
        traceChart(round),
        h(
          "small",
          "Point at a step to read its text. Those are unverified search steps, not suggestions.",
        ),
      ),
  );
}

const warning = ({ text, reason }) =>
  notice("warn", h("strong.prose", `⚠ Check this sentence yourself: “${text}”`), reason);

function candidateItem(candidate, index, round, steps) {
  const { q, flagged, recommended, in_use: inUse } = candidate;
  const changed = candidate.parts.filter((part) => part.diff);
  const gain = q - round.q;
  const score = (name, ...value) => h("span", { title: TERMS[name] }, `${name} `, h("b", ...value));
  const action = (label, onclick, properties) =>
    button(label, onclick, { "data-key": `${label}-${index}`, ...properties });
  const takeOne = (part) =>
    !flagged &&
    action(
      part.in_use ? "✓ In use" : "Use this change",
      () => steps.accept(index, { sentence: part.sentence }),
      {
        className: "small",
        "data-key": `part-${index}-${part.sentence}`,
      },
    );
  const inline = (part) =>
    part.diff ? part.diff.map(piece) : h("span.muted", shortened(part.text));
  const ownLine = (part) =>
    part.diff
      ? h(".change", h("p.prose", inline(part)), takeOne(part))
      : part.text.trim() && h("p.prose.muted", shortened(part.text.trim()));
  const text =
    changed.length > 1 ? candidate.parts.map(ownLine) : h("p.prose", candidate.parts.map(inline));
  const actions = [
    action("Flag as harmful", () => steps.flag(index), { className: "quiet" }),
    action("Accept and edit", () => steps.accept(index, { then_edit: true }), {
      className: "quiet",
      "aria-keyshortcuts": recommended ? "e" : undefined,
    }),
    action(
      inUse ? "✓ Accepted" : changed.length > 1 ? "Accept all" : "Accept",
      () => steps.accept(index),
      {
        className: recommended && round.untouched && !round.kept ? "primary" : "",
        "aria-keyshortcuts": String(index + 1),
        "data-next": recommended ? "" : undefined,
      },
    ),
  ];
  const badges = [
    flagged ? badge("danger", "Flagged as harmful") : recommended && badge("good", "★ Recommended"),
    flagged && changed.some((part) => part.in_use) && badge("danger", "Still in your message"),
    candidate.from_library && badge("plain", "From the library"),
    candidate.from_logs && badge("plain", "Used before at this site"),
  ].filter(Boolean);
  return h(
    `li.candidate${recommended && !flagged ? ".recommended" : ""}`,
    h("kbd", index + 1),
    h(
      ".stack",
      badges.length > 0 && h(".row", badges),
      text,
      h(
        ".row",
        h(
          ".scores",
          score("Q", `${twoPlaces(q)} (${gain < 0 ? "−" : "+"}${twoPlaces(Math.abs(gain))})`),
          score("NLL", twoPlaces(candidate.nll)),
          score("Similarity", twoPlaces(candidate.similarity)),
        ),
        !flagged && h(".row.end.tight", actions),
      ),
    ),
  );
}

const piece = ([kind, text]) =>
  kind === "same" ? text : h(kind === "added" ? "ins" : "del", text);

/** Long unchanged stretches are folded in the diff. The message itself is never cut. */
const shortened = (text) =>
  text.length <= LONGEST_UNCHANGED
    ? text
    : `${text.slice(0, 60).replace(/\S*$/, "")}[… unchanged …]${text.slice(-60).replace(/^\S*/, "")}`;

function sentenceList({ sentences }, steps) {
  const leftAlone = sentences.filter((s) => !["edited", "kept"].includes(s.state)).length;
  const row = (sentence, index) =>
    h(
      "li",
      badge(...STATES[sentence.state]),
      h("", h("p.prose", sentence.text), sentence.reason && h("small", sentence.reason)),
      (sentence.by_you || sentence.state !== "locked") &&
        button(sentence.by_you ? "Unlock" : "Lock", () => steps.lock(sentence), {
          className: "quiet",
          "data-key": `lock-${index}`,
        }),
    );
  return h(
    "details.part",
    { open: leftAlone > 0, "data-key": "sentences" },
    h(
      "summary",
      "Sentence by sentence ",
      h("span.muted", leftAlone ? `${leftAlone} left alone` : "lock any to leave it alone"),
    ),
    h("ul.sentences", sentences.map(row)),
  );
}
