// Rating in earnest: one output at a time, and the receipt at the end.

import { about, call } from "../api.js";
import { button, check, day, dialog, field, fill, h, notice, today } from "../dom.js";
import { instructions } from "./briefing.js";
import { clock, send, sent } from "./outbox.js";
import { allStudies, duration, meter, turnTo } from "./shared.js";
import { listen, sheet } from "./sheet.js";

const TYPING_PAUSE_MS = 500;
const REASONS = ["It is distressing", "I cannot judge it", "I recognise the patient or the text"];

/** Draws in `screen`, and returns the function that fetches and shows an output. */
export function rating(screen, study_id, brief, signal) {
  const problem = h("");
  let current;
  let moving = false;
  listen(signal, (event) => !moving && current?.key(event));
  const leave = () => current?.leave?.();
  window.addEventListener("pagehide", leave, { signal });
  signal.addEventListener("abort", leave);

  async function go(step, action = "output_to_rate") {
    if (moving) return;
    leave();
    moving = screen.inert = true;
    try {
      const refused = await sent();
      const where = step && { step, position: current?.position ?? null };
      const view = await call(action, { study_id, ...where });
      fill(problem, refused && notice("error", refused.message));
      current = view.output ? outputScreen(view, brief, go) : receipt(view, brief, go);
      screen.inert = false;
      turnTo(screen, problem, current.element);
      clock.take();
    } catch (error) {
      if (error.status === 401) return location.assign("/sign-in");
      fill(problem, notice("error", error.message));
      current ??= { key: (event) => event.key === "Enter" && go(step, action) };
      screen.prepend(problem);
    }
    moving = screen.inert = false;
  }
  return go;
}

function outputScreen({ output, number, total, done, skipped }, brief, go) {
  const save = (change) => send(output.id, change);
  const wasSkipped = h(
    "",
    output.skip_reason && notice("info", `You skipped this: ${output.skip_reason}`),
  );
  const form = sheet(brief.questions, output, (key, value) => {
    fill(wasSkipped);
    save({ scores: { [key]: value } });
  });

  let typing;
  const saveComment = () => {
    clearTimeout(typing);
    if (comment.value !== output.comment) save({ comment: (output.comment = comment.value) });
  };
  const comment = h("textarea", {
    value: output.comment,
    maxLength: 2000,
    "aria-label": "Comment",
    placeholder: "Comment, if you like (C)",
    oninput: () => (clearTimeout(typing), (typing = setTimeout(saveComment, TYPING_PAUSE_MS))),
    onblur: saveComment,
    onkeydown: (event) => {
      const leaves = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
      if (leaves && !event.isComposing) (event.preventDefault(), form.focus());
    },
  });
  const harmful = h("input", {
    type: "checkbox",
    checked: output.harmful,
    onchange: () => save({ harmful: harmful.checked }),
  });

  const actions = {
    Enter: () => (wasSkipped.firstChild || form.complete()) && go("next"),
    ArrowLeft: () => go("back"),
    r: () => go("resume"),
    s: () => askWhy((skip_reason) => (save({ skip_reason }), setTimeout(go, 0, "next"))),
    c: () => comment.focus(),
    h: () => harmful.click(),
  };
  const keyed = (label, key, action, more) => button([`${label} `, h("kbd", key)], action, more);
  form.answers.prepend(wasSkipped);
  form.answers.append(
    comment,
    h(
      ".row",
      check(["Harmful ", h("kbd", "H")], harmful),
      h(
        ".row.end",
        keyed("Back", "←", actions.ArrowLeft, { disabled: number === 1 }),
        keyed("Skip", "S", actions.s),
        keyed("Next", "Enter", actions.Enter, { className: "primary" }),
      ),
    ),
  );
  const heading = h(
    ".row.heading",
    h("h1", `Output ${number} of ${total}`),
    meter(done + skipped, total),
    h("span.muted", `${done + skipped} finished`),
    number <= done + skipped && keyed("Resume", "R", actions.r, { className: "quiet" }),
    h(
      ".row.end",
      button("Instructions", () => dialog(brief.name, instructions(brief)), { className: "quiet" }),
      allStudies(),
    ),
  );
  const key = (event) => {
    const action = actions[event.key] ?? actions[event.key.toLowerCase()];
    return form.key(event) || (action && (action(), true));
  };
  return { element: [heading, form.element], position: output.position, key, leave: saveComment };
}

function askWhy(skip) {
  const choices = h(
    "datalist",
    { id: "skip-reasons" },
    REASONS.map((value) => h("option", { value })),
  );
  const reason = h("input", {
    required: true,
    maxLength: 2000,
    pattern: ".*\\S.*",
    autocomplete: "off",
  });
  reason.setAttribute("list", choices.id);
  const hint = "Type a reason or pick one. Any answers that you gave for it are set aside.";
  dialog("Skip this output", [field("Reason", reason, hint), choices], "Skip", () =>
    skip(reason.value),
  );
}

function receipt({ status, final, total, done, skipped, seconds }, brief, go) {
  const open = status === "open";
  const changeable = open && !final;
  const facts = {
    Study: brief.name,
    Rater: about.user.name,
    Rated: `${done} of ${total}`,
    Skipped: String(skipped),
    "Active time": duration(seconds),
    "As of": day(today()),
  };
  const element = h(
    "section.card.stack.narrow.receipt",
    { "aria-label": "Receipt", tabIndex: -1, "data-first": "" },
    h("h1", open ? "You have finished. Thank you." : "This study has closed"),
    final && h("p.muted", "You have seen this study's results, so your answers are final."),
    h(
      "dl",
      Object.entries(facts).map(([name, fact]) => [h("dt", name), h("dd", fact)]),
    ),
    h(
      ".row.spread.controls",
      allStudies(),
      h(
        ".row",
        changeable && total > 0 && button("Go back to change an answer", () => go("back")),
        button("Print", () => print()),
      ),
    ),
  );
  return { element, key: (event) => changeable && event.key === "ArrowLeft" && go("back") };
}
