// What the annotator's page and the researcher's have in common.

import { fill, h, notice } from "../dom.js";

/** Shows `one(id, signal)` where the address names a study, and otherwise `all()`. */
export function route(root, all, one) {
  let visit;
  const show = async () => {
    visit?.abort();
    const { signal } = (visit = new AbortController());
    const id = location.hash.match(/^#study\/(\w+)$/)?.[1];
    let page;
    try {
      page = await (id ? one(id, signal) : all());
    } catch (error) {
      if (error.status === 401) return location.assign("/sign-in");
      page = notice("error", error.message, allStudies());
    }
    if (!signal.aborted) turnTo(root, h(".page.ratings", page));
  };
  window.addEventListener("hashchange", show);
  show();
}

export function turnTo(element, ...content) {
  fill(element, content);
  window.scrollTo(0, 0);
  element.querySelector("[data-first]")?.focus({ preventScroll: true });
}

export const allStudies = () => h("a.back", { href: "#" }, "All studies");

export const meter = (value, max) =>
  h("progress", { max: max || 1, value, "aria-label": "Progress" });

export function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60
    ? `${minutes} min ${whole % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const labelled = (label, text) =>
  h(".labelled", h("span.overline", label), h("p.prose", text));

/** A button that is busy while `action` runs, and says beside itself what went wrong. */
export function actionButton(label, problem, action, className = "") {
  const onclick = async () => {
    element.disabled = true;
    fill(problem);
    try {
      await action();
    } catch (error) {
      fill(problem, notice("error", error.message));
    }
    element.disabled = false;
  };
  const element = h("button", { onclick, className }, label);
  return element;
}
