// Writing the open stage: the text boxes, and the steps from asking to committing.

import { about } from "./api.js";
import { MODIFIER, button, check, fill, h, notice, region } from "./dom.js";
import { flagDialog } from "./dialogs.js";
import { phq9Form } from "./phq9.js";
import { roundCard } from "./round.js";
import { advised } from "./sync.js";

const CHANGED_ELSEWHERE =
  "This session was changed in another tab or by a colleague, so what you typed here is not saved.";
const LOADING_CHECK_MS = 1000;

export function editor(sync, signal) {
  let busy = false;
  let asking = false;
  /** The last round seen. It stays on screen, disabled, once the text has moved on. */
  let last = null;

  const context = textBox(
    sync,
    "context",
    "Context",
    "How is the patient doing? Optional, and never copied or printed.",
  );
  // Where there are no rounds to do it, the context is screened for risk when it is left.
  context.box.onchange = () => {
    const number = sync.view.open_stage?.number;
    if (!advised(sync.view)) sync.aside("screen_context", { number }).catch(() => {});
  };
  const message = textBox(sync, "text", "Message");
  const phq9 = phq9Form(sync);
  const feedback = h("");
  const trouble = region("", () => troubleOf(sync));
  const unadvised = region("", unadvisedNotice);
  const title = h("h2");
  const saved = h("small");
  const notSent = h("input", { type: "checkbox", onchange: () => update(false) });
  const askButton = button("Suggest", ask, { title: `${MODIFIER} Enter` });
  const undoButton = button("Undo", () => undo(false), { className: "quiet" });
  const redoButton = button("Redo", () => undo(true), { className: "quiet" });
  const commitButton = button("Commit", (event) => event.detail > 1 || commit(), {
    title: `${MODIFIER} Shift Enter`,
  });
  const suggestions = region("", (round, current) => round && roundCard(round, current, steps));
  const card = h(
    "section.card.stack.editor",
    h(".row.spread", title, saved),
    context.element,
    phq9.element,
    message.element,
    h(
      ".row",
      askButton,
      undoButton,
      redoButton,
      h(".row.end", check("Not sent", notSent), commitButton),
    ),
  );
  message.box.dataset.first = "";

  function say(kind, text) {
    fill(feedback, text && notice(kind, text));
    if (text) feedback.scrollIntoView({ block: "nearest" });
  }
  const currentRound = () => (sync.unsaved ? null : sync.view.open_stage?.round);

  /** One step at a time, with the boxes held still so that its result overwrites no typing. */
  async function step(action, more, next) {
    if (busy) return false;
    busy = true;
    say();
    update(false);
    try {
      await sync.actOnStage(action, more);
      next?.focus();
      return true;
    } catch (error) {
      say("error", error.message);
      return false;
    } finally {
      busy = false;
      update(false);
    }
  }

  const steps = {
    accept: (candidate, more = {}) =>
      step("accept", { round_id: last.round.id, candidate, ...more }, nextAfter(more)),
    keep: () => step("keep_draft", { round_id: last.round.id }, commitButton),
    flag: (candidate) => flagDialog(sync, last.round.id, candidate),
    lock({ text, by_you }) {
      const others = sync.work.locked.filter((locked) => !text.includes(locked));
      sync.edit({ locked: by_you ? others : [...others, text] });
      ask();
    },
  };
  const nextAfter = (more) =>
    more.then_edit ? message.box : "sentence" in more ? null : commitButton;
  const undo = (redo) => step("undo", { redo });

  async function ask() {
    if (asking || !advised(sync.view)) return;
    asking = true;
    say();
    update(false);
    const focused = document.activeElement;
    const number = sync.view.open_stage?.number;
    // After a commit, the notice that says whether its text was copied must stay.
    const tell = (kind, text) => sync.view.open_stage?.number === number && say(kind, text);
    try {
      await askOnceLoaded();
      if (!currentRound())
        tell("info", "The stage changed while the model was thinking. Ask again.");
    } catch (error) {
      if (advised(sync.view)) tell("error", error.message);
    }
    asking = false;
    update(false);
    if (currentRound() && [focused, document.body].includes(document.activeElement)) {
      suggestions.querySelector("[data-next]")?.focus();
    }
  }

  /** If the policy has yet to load, waits for it and asks again, unless the stage has changed. */
  async function askOnceLoaded() {
    const loading = () => sync.view.policy.state === "loading";
    const [work, cold] = [sync.work, sync.view.policy.state !== "ready"];
    try {
      return await sync.ask();
    } catch (error) {
      const loadedSince = cold && sync.view.policy.state === "ready";
      if (error.status !== 503 || !(loading() || loadedSince)) throw error;
    }
    while (loading() && !signal.aborted) {
      await new Promise((resume) => setTimeout(resume, LOADING_CHECK_MS));
      await sync.refresh();
    }
    if (!signal.aborted && sync.work === work) await sync.ask();
  }

  async function commit() {
    if (busy) return;
    const number = sync.view.open_stage?.number;
    const sent = !notSent.checked;
    const { text } = sync.work;
    const committed = step("commit_stage", { sent }, message.box);
    const copied = sent && copyOnceDone(committed, text);
    if (!(await committed)) return;
    if (!sent) say("info", `Stage ${number} is committed as not sent. Nothing was copied.`);
    else if (await copied) say("info", `Stage ${number} is committed, and its text is copied.`);
    else say("error", `Stage ${number} is committed, but NOT copied. Select its text to copy it.`);
  }

  function update(replaced) {
    const stage = sync.view.open_stage;
    trouble.show(
      sync.conflict && sync.view.open_stage?.work,
      sync.conflict,
      sync.saveError?.message,
    );
    card.hidden = !sync.work;
    if (last?.number !== stage?.number) {
      last = { number: stage?.number };
      notSent.checked = false;
    }
    const round = currentRound();
    const withPolicy = advised(sync.view);
    if (round || !withPolicy) last.round = round;
    unadvised.show(stage && sync.view.policy, Boolean(stage?.can_undo));
    suggestions.show(last?.round, Boolean(round));
    if (!sync.work) return;

    for (const part of [context, message, phq9]) part.update(replaced, busy);
    if (!sync.conflict) title.textContent = `Stage ${stage.number}`;
    saved.textContent =
      sync.saveError || sync.conflict ? "Not saved" : sync.unsaved ? "Saving…" : "Saved";
    const hint = withPolicy ? ` ${MODIFIER}+Enter asks for suggestions.` : "";
    message.box.placeholder = `Write your advice as you would send it.${hint}`;
    const waiting = sync.view.policy.state === "loading" ? "Loading the model…" : "Thinking…";
    askButton.hidden = !withPolicy;
    askButton.textContent = asking ? waiting : stage?.asked ? "Ask again" : "Suggest";
    askButton.setAttribute("aria-busy", asking);
    commitButton.textContent = notSent.checked ? "Commit" : "Commit and copy";
    askButton.className = stage?.asked ? "" : "primary";
    const decided = stage?.asked && (!round || round.kept || !round.untouched);
    commitButton.className = decided || !withPolicy ? "primary" : "";
    undoButton.hidden = !stage?.can_undo;
    redoButton.hidden = !stage?.can_redo || sync.unsaved;
  }

  function onKey(event) {
    if (!sync.work || event.isComposing || document.querySelector("dialog[open]")) return;
    if (event.key === "Enter" && event.repeat && event.target.matches("button"))
      event.preventDefault();
    if (event.repeat || event.altKey) return;
    const command = event.ctrlKey || event.metaKey;
    if (event.key === "Escape") return event.target.blur();
    if (command && event.key === "Enter") {
      event.preventDefault();
      return event.shiftKey ? commit() : ask();
    }
    if (command || event.target.matches("textarea, select, input:not([type=checkbox])")) return;
    const key = event.key.toLowerCase();
    const target =
      key === "u"
        ? undoButton
        : suggestions.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
    if (!target || target.hidden) return;
    event.preventDefault();
    target.click();
  }
  document.addEventListener("keydown", onKey, { signal });

  return { element: h(".stack", trouble, unadvised, feedback, card, suggestions), update };
}

function unadvisedNotice(policy, accepted) {
  if (policy?.state === "none")
    return notice("info", "This session has no suggestions. Write and commit as usual.");
  return (
    policy?.state === "suspended" &&
    notice(
      "warn",
      h("strong", `An admin has suspended the policy ${policy.name}.`),
      "There are no suggestions or scores for now. You can still write and commit.",
      accepted && h("strong", "Your message holds a suggestion from it. Check it, or press Undo."),
    )
  );
}

function textBox(sync, name, label, placeholder) {
  const limit = about.limits[name];
  const count = h("small");
  const box = h(`textarea.${name}`, {
    placeholder,
    rows: name === "text" ? 4 : 2,
    autocomplete: "off",
    "aria-label": label,
    oninput: () => sync.edit({ [name]: box.value }),
  });
  function update(replaced, busy) {
    if (replaced) box.value = sync.work[name];
    box.readOnly = busy;
    const length = [...box.value].length;
    const over = length > limit ? " Too long: shorten it." : "";
    const used = `${length.toLocaleString()} of ${limit.toLocaleString()} characters.`;
    count.textContent = length > 0.8 * limit ? used + over : "";
    box.setAttribute("aria-invalid", length > limit);
  }
  return { element: h("label.field", h("span", label), box, count), box, update };
}

/** Starts the copy within the key press, as Safari requires, but copies only if `done` is true. */
async function copyOnceDone(done, text) {
  const content = done.then((ok) =>
    ok ? new Blob([text], { type: "text/plain" }) : Promise.reject(),
  );
  content.catch(() => {});
  try {
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": content })]);
    return true;
  } catch {
    return false;
  }
}

function troubleOf(sync) {
  const newer = sync.view.open_stage;
  if (sync.conflict) {
    const what = newer
      ? `Stage ${newer.number} now reads:`
      : "The session is now closed. Copy what you need.";
    return notice(
      "error",
      h("strong", CHANGED_ELSEWHERE),
      h("span", what),
      newer && h("blockquote.prose", newer.work.text || "(nothing yet)"),
      h(
        ".row",
        button("Use the newer version", () => sync.resolve(false)),
        newer && button("Replace it with mine", () => sync.resolve(true)),
      ),
    );
  }
  const signIn = h(
    "a",
    { href: "/sign-in", target: "_blank" },
    "Sign in in a new tab, and saving will resume.",
  );
  return (
    sync.saveError &&
    notice("error", sync.saveError.message, sync.saveError.status === 401 && signIn)
  );
}
