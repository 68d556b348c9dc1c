// The Research page: the part of it that the address names.

import { call } from "../api.js";
import { fill, h, notice } from "../dom.js";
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
};

export function mount(root) {
  let visits = 0;
  const route = async () => {
    const visit = ++visits;
    const [wanted, session] = location.hash.slice(1).split("/");
    const part = Object.hasOwn(PARTS, wanted) ? wanted : "sessions";
    let page;
    try {
      page = await (session
        ? replayPage(session)
        : PARTS[part][1](await call("research_choices"), route));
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
  window.addEventListener("hashchange", route);
  route();
}
