// The Research page: the part of it that the address names.

import { call } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { sessionsPage } from "./sessions.js";

// Only the first part is fetched with the page, so that it opens sooner.
const later = (file, name) => async (...given) => (await import(file))[name](...given);

const replayPage = later("./replay.js", "replayPage");
const PARTS = {
  sessions: ["Sessions", sessionsPage],
  import: ["Import", later("./import.js", "importPage")],
  snapshots: ["Snapshots", later("./snapshots.js", "snapshotsPage")],
  tasks: ["Tasks", later("./tasks.js", "tasksPage")],
  retrain: ["Retrain", later("../training/training.js", "trainingPage")],
  policies: ["Policies", later("../policies/policies.js", "policiesPage")],
  trials: ["Trials", later("../trials/trials.js", "trialsPage")],
};

export function mount(root) {
  let visits = 0;
  const route = async () => {
    const visit = ++visits;
    const [wanted, item] = location.hash.slice(1).split("/");
    const part = Object.hasOwn(PARTS, wanted) ? wanted : "sessions";
    let page;
    try {
      page = await (part === "sessions" && item
        ? replayPage(item)
        : PARTS[part][1](await call("research_choices"), route, item));
    } catch (error) {
      if (error.status === 401) return location.assign("/sign-in");
      page = notice("error", error.message);
    }
    if (visit !== visits) return;
    const tabs = Object.entries(PARTS).map(([name, [title]]) =>
      h("a", { href: `#${name}`, "aria-current": name === part && "page" }, title),
    );
    const heading = h(".row.spread", h("h1", "Research"), h("nav.parts", tabs));
    fill(root, h(".page.research.stack", heading, page));
    window.scrollTo(0, 0);
  };
  window.addEventListener("hashchange", () => {
    // The part being left must not take input that was meant for the next.
    root.querySelectorAll(".research > :not(:first-child)").forEach((old) => old.remove());
    route();
  });
  route();
}
