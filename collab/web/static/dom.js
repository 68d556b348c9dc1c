// Building blocks for the page. Text only ever enters the document as text nodes.

// Gradio's <base> would send a link such as "#part" to the first page.
document.querySelector("base")?.remove();

/** An element: h("button.primary", {onclick}, "Save"). Children that are false or null are skipped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  if (tag === "button") element.type = "button";
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

/** A part of the page that is drawn again only when its data changes, keeping focus and folds. */
export function region(selector, draw) {
  const element = h(selector);
  let drawn;
  element.show = (...data) => {
    const signature = JSON.stringify(data);
    if (signature === drawn) return;
    drawn = signature;
    const keyed = (key) => element.querySelector(`[data-key="${CSS.escape(key)}"]`);
    const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
    const unfolded = [...element.querySelectorAll("details[open]")].map((fold) => fold.dataset.key);
    fill(element, draw(...data));
    for (const key of unfolded) keyed(key)?.setAttribute("open", "");
    if (focused) keyed(focused)?.focus({ preventScroll: true });
  };
  return element;
}

export const button = (label, onclick, properties = {}) =>
  h("button", { onclick, "data-key": label, ...properties }, label);

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

export const check = (label, input) => h("label.check", input, label);

export const badge = (kind, label) => h(`span.badge.${kind}`, label);

export const notice = (kind, ...children) =>
  h(`.notice.${kind}`, { role: kind === "info" ? "status" : "alert" }, ...children);

/** Each row is a list of cells. It scrolls sideways where it does not fit. */
export function table(headings, rows) {
  const line = (tag, cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, [cell])),
    );
  const body = rows.map((cells) => line("td", cells));
  return h(".listing", h("table", h("thead", line("th", headings)), h("tbody", body)));
}

/** A choice among whole numbers, labelled in order from 0, or none. Read it with `numberIn`. */
export const numberSelect = (labels, value, properties = {}) =>
  h(
    "select",
    { value: value ?? "", ...properties },
    h("option", { value: "" }, "–"),
    labels.map((label, number) => h("option", { value: number }, label)),
  );

export const numberIn = (control) => (control.value === "" ? null : Number(control.value));

/** A modal form. It closes when `submit` succeeds, and otherwise shows why and keeps its input. */
export function dialog(title, body, action, submit) {
  const problem = h("");
  const confirm = action && h("button.primary", { type: "submit" }, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit();
      box.close();
    } catch (error) {
      fill(problem, notice("error", error.message));
    }
    confirm.disabled = false;
  };
  // As in the editor, Esc leaves a text box. It would otherwise close the form on what was typed.
  const onkeydown = (event) => {
    if (event.key !== "Escape" || !event.target.matches("textarea")) return;
    event.preventDefault();
    dismiss.focus();
  };
  const dismiss = button(action ? "Cancel" : "Close", () => box.close());
  const box = h(
    "dialog",
    { "aria-label": title, onclose: () => box.remove(), onkeydown },
    h("form.stack", { onsubmit }, h("h2", title), body, problem, h(".row.end", dismiss, confirm)),
  );
  document.querySelector(".sw-header").append(box);
  box.showModal();
}

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const twoPlaces = (number) => number.toFixed(2);

export const today = () => new Date().toLocaleDateString("sv"); // Swedish dates are ISO dates

/** "2 Jan 2027", from a date or a moment. */
export const day = (iso) =>
  new Date(iso.includes("T") ? iso : `${iso}T12:00`).toLocaleDateString(undefined, {
    dateStyle: "medium",
  });

export const MODIFIER = /Mac|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";
