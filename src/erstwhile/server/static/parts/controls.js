// Buttons, forms, dialogs and lists that every view shares.

import { canWrite, get } from "../api.js";
import { h, nodes, visible } from "../dom.js";
import { refresh } from "../route.js";

let fading;

export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = visible(message);
  clearTimeout(fading);
  fading = setTimeout(() => (element.textContent = ""), 6000);
}

export const heading = (title, lead) => [h("h1", title), h("p.lead", lead)];
export const tag = (name, text = name) => h(`span.tag.${name}`, text);
export const none = (text) => h("p.soft", text);
export const figure = (amount, name) => h("div.card", h("strong", amount), h("span.soft", name));

export const table = (headings, rows) =>
  h(
    "table",
    h("thead", h("tr", headings.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell))))),
  );

/** Runs `work` unless it is already running from this control, and shows its failure. */
async function attempt(control, work, report = toast) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(error.message);
  } finally {
    control.ariaBusy = null;
  }
}

export const button = (text, work, style = "") =>
  h(`button${style}`, { type: "button", onclick: ({ currentTarget }) => attempt(currentTarget, work) }, text);

/** A button that changes the store, and is absent for a read-only token. `work` returns what to say, if it did. */
export const action = (text, work, style) => canWrite() && button(text, () => changing(work), style);

export async function changing(work) {
  const said = await work();
  if (!said) return;
  toast(said);
  refresh();
}

/** A form that hands its named fields to `submit`. */
export function form(submit, children, report = toast) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(event.target, () => submit(Object.fromEntries(new FormData(event.target))), report);
  };
  return h("form", { onsubmit }, children);
}

/** Asks before doing `work`. Resolves to what that returns, or to null if the user backs out. */
export function confirmed({ title, body, verb, danger = false }, work) {
  return new Promise((resolve) => {
    const problem = h("p.error", { role: "alert" });
    const buttons = h(
      "div.row.end",
      h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, "Cancel"),
      h(`button.primary${danger ? ".danger" : ""}`, verb),
    );
    const submit = async (fields) => {
      const result = await work(fields);
      dialog.close();
      resolve(result);
    };
    const report = (message) => (problem.textContent = visible(message));
    const onclose = () => (dialog.remove(), resolve(null));
    const dialog = h("dialog", { "aria-label": title, onclose }, h("h2", title), form(submit, [body, problem, buttons], report));
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** A list from a paged route, with a button for more. */
export async function paged(path, query, draw, whenEmpty) {
  const list = h("ul.list");
  const more = button("Show more", async () => {
    const first = list.children.length;
    await load();
    list.children[first]?.querySelector("a, button")?.focus();
  });
  let cursor = null;
  async function load() {
    const page = await get(path, { limit: 25, ...query, cursor });
    list.append(...nodes(page.items.map((item) => h("li", draw(item)))));
    cursor = page.next;
    more.hidden = cursor === null;
  }
  await load();
  return list.children.length ? [list, more] : none(whenEmpty);
}
