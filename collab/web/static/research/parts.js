// Small pieces that the Research page's parts share.

import { badge, h } from "../dom.js";

export const STATUSES = { open: "Open", finished: "Finished", abandoned: "Abandoned" };

export const count = (number) => number.toLocaleString();

/** A choice among [value, label] pairs. */
export const select = (options, value, properties = {}) =>
  h(
    "select",
    { value: value ?? "", ...properties },
    options.map(([value, label]) => h("option", { value }, label)),
  );

export const same = (names) => names.map((name) => [name, name]);

export const statusBadge = (status) =>
  badge({ open: "plain", finished: "good", abandoned: "warn" }[status], STATUSES[status]);

export const card = (title, ...body) =>
  h("section.card.stack", { "aria-label": title }, h("h2", title), ...body);

export const empty = (title, ...text) => h(".card.empty", h("h2", title), h("p.muted", ...text));

export const describe = ({ task, since, until, status, policy }) =>
  [task ?? "All tasks", since && `from ${since}`, until && `to ${until}`, status, policy]
    .filter(Boolean)
    .join(", ");

/** Calls `show` or `fail` only for the latest of the requests that it is given. */
export function latest(show, fail) {
  let asked = 0;
  return async (request) => {
    const mine = ++asked;
    try {
      const answer = await request;
      if (mine === asked) show(answer);
    } catch (error) {
      if (error.status === 401) location.assign("/sign-in");
      else if (mine === asked) fail(error);
    }
  };
}
