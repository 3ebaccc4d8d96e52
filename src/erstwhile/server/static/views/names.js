import { get } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { form, heading, none } from "../parts/controls.js";
import { ring } from "../parts/graphs.js";
import { recordCard } from "../parts/records.js";
import { go, href } from "../route.js";

export default async function names({ name }) {
  const field = { type: "search", id: "name", name: "name", value: name, "aria-label": "Name", placeholder: "A person, place, system or ticket" };
  return [
    heading("Names", "Who and what is mentioned together."),
    form((fields) => go("names", fields), h("div.row", h("input.grow", field), h("button", "Look up"))),
    await (name?.trim() ? neighbourhood(name) : recent()),
  ];
}

const chips = (found) =>
  h("div.row", found.map(({ name, count: amount }) => h("a.chip", { href: href("names", { name }) }, name, " ", h("span.soft", amount))));

async function recent() {
  const found = await get("names");
  return [h("h2", "Mentioned lately"), found.length ? chips(found) : none("No names have been mentioned.")];
}

async function neighbourhood(name) {
  const found = await get("neighbourhood", { name });
  if (!found.mentions) return none("No record mentions this name.");
  const listed = found.records.length < found.mentions ? `. The latest ${found.records.length}` : "";
  return [
    found.neighbours.length > 0 && h("div.card", ring(found)),
    found.neighbours.length > 8 && chips(found.neighbours),
    h("h2", `Mentioned in ${found.complete ? "" : "at least "}${count(found.mentions, "record")}${listed}`),
    found.records.map((record) => recordCard(record)),
  ];
}
