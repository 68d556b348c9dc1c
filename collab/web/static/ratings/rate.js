// The annotator's page: their studies, or the one that the address names.

import { call } from "../api.js";
import { badge, fill, h, notice } from "../dom.js";
import { briefing } from "./briefing.js";
import { outbox, sent } from "./outbox.js";
import { rating } from "./rating.js";
import { duration, meter, route } from "./shared.js";

export function mount(root) {
  const [trouble, page] = [h(".trouble"), h("")];
  fill(root, trouble, page);
  outbox.ontrouble = (error) => {
    const signIn =
      [401, 403].includes(error?.status) && h("a", { href: "/sign-in" }, "Sign in again");
    const kept = "Your answers are kept in this browser, and are saved once you are back.";
    fill(trouble, error && notice("error", error.message, signIn && [h("p", kept), signIn]));
  };
  route(page, queuePage, studyPage);
}

async function queuePage() {
  await sent();
  const studies = await call("rating_queue");
  const first = studies.find((s) => s.status === "open" && !finished(s));
  const entry = (study) =>
    h(
      "a.card.study",
      { href: `#study/${study.id}`, "data-first": study === first ? "" : undefined },
      h("strong", study.name),
      meter(study.done + study.skipped, study.total),
      h(
        "span.muted",
        `${study.done + study.skipped} of ${study.total} · ${duration(study.seconds)}`,
      ),
      standing(study),
    );
  const none = [
    h("h2", "Nothing to rate yet"),
    h("p.muted", "A study appears here when it opens."),
  ];
  return h(".stack", h("h1", "Rate"), studies.length ? studies.map(entry) : h(".card.empty", none));
}

const finished = ({ final, done, skipped, total }) => final || done + skipped === total;

function standing(study) {
  const { status, done, skipped } = study;
  if (status !== "open") return badge("plain", "Closed");
  if (finished(study)) return badge("plain", "Finished");
  return badge("good", done + skipped ? "Continue" : "Start");
}

async function studyPage(study_id, signal) {
  const brief = await call("rating_brief", { study_id });
  const screen = h(".stack");
  const go = rating(screen, study_id, brief, signal);
  if (brief.briefed || brief.status !== "open") await go("resume");
  else briefing(screen, brief, signal, () => go(null, "begin_rating"));
  return screen;
}
