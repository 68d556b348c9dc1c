// A secret that the server will not show again.

import { button, h, notice } from "../dom.js";

export function shownOnce(label, secret, heading, advice) {
  const box = h("input", { value: secret, readOnly: true, "aria-label": label });
  const copy = async ({ target }) => {
    box.select();
    await navigator.clipboard?.writeText(secret).then(() => (target.textContent = "Copied"));
  };
  const row = h(".row.copyable", box, button("Copy", copy));
  return notice("info", h("strong", heading), h("span", advice), row);
}
