// A record as it is shown everywhere.

import { h } from "../dom.js";
import { day, moment } from "../format.js";
import { href } from "../route.js";
import { tag } from "./controls.js";

export const recordLink = (id, ...children) => h("a", { href: href("record", { id }) }, children);

/** When, who, on what authority, and whether it still holds. */
export function attribution(record, aside = recordLink(record.id, "Open")) {
  return h(
    "div.meta",
    record.speaker && h("bdi.speaker", record.speaker),
    h("time", { datetime: record.at }, moment(record.at)),
    h("span.tag", { title: "Source" }, record.source),
    ["belief", "doc"].includes(record.kind) && tag(record.kind),
    tag(record.state),
    record.valid_to && h("span", `until ${day(record.valid_to)}`),
    record.superseded_by && recordLink(record.superseded_by, "what replaced it"),
    record.disputes.slice(0, 3).map((id) => recordLink(id, "what it conflicts with")),
    record.scope && h("bdi", { title: "Scope" }, record.scope),
    aside && h("span.aside", aside),
  );
}

export const quoted = (record) => [attribution(record), h("p.text", record.text)];
export const recordCard = (record, ...more) => h(`article.card.${record.state}`, quoted(record), more);
