// The Research page: the part of it that the address names.

import { call } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { policiesPage } from "../policies/policies.js";
import { trainingPage } from "../training/training.js";
import { trialsPage } from "../trials/trials.js";
import { importPage } from "./import.js";
import { replayPage } from "./replay.js";
import { sessionsPage } from "./sessions.js";
import { snapshotsPage } from "./snapshots.js";
import { tasksPage } from "./tasks.js";

const PARTS = {
  sessions: ["Sessions", sessionsPage],
  import: ["Import", importPage],
  snapshots: ["Snapshots", snapshotsPage],
  tasks: ["Tasks", tasksPage],
  retrain: ["Retrain", trainingPage],
  policies: ["Policies", policiesPage],
  trials: ["Trials", trialsPage],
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
