// The Co-edit page: the caseload, or the session that the address names.

import { caseloadPage } from "./caseload.js";
import { fill, h, notice } from "./dom.js";
import { sessionPage } from "./session.js";

export function mount(root) {
  let visit;
  const route = async () => {
    visit?.abort();
    const { signal } = (visit = new AbortController());
    const id = location.hash.match(/^#session\/(.+)$/)?.[1];
    let page;
    try {
      page = await (id ? sessionPage(decodeURIComponent(id), signal) : caseloadPage());
    } catch (error) {
      if (error.status === 401) return location.assign("/sign-in");
      page = notice("error", error.message, h("a", { href: "/#" }, "Back to the caseload"));
    }
    if (signal.aborted) return;
    fill(root, page);
    window.scrollTo(0, 0);
    root.querySelector("[data-first]")?.focus({ preventScroll: true });
  };
  window.addEventListener("hashchange", route);
  route();
}
