// What agents were shown, and whether they used it.

import { get } from "../api.js";
import { h } from "../dom.js";
import { moment, number, percent, short, words } from "../format.js";
import { figure, heading, none, paged, table, tag } from "../parts/controls.js";
import { recordLink } from "../parts/records.js";
import { href } from "../route.js";

const WEEK = 7 * 86_400_000;
const RECORD_BLOCKS = ["memories", "recall", "operator_words", "own_record"];

export default async function turns({ kind = "context" }) {
  const whenEmpty = kind === "context" ? "No turn has been logged. `erstwhile setup` connects an agent." : kind === "action" ? "Nothing has been shown at a tool call." : "Nothing has been searched for.";
  const [shares, logged] = await Promise.all([
    get("trace/shares", { since: new Date(Date.now() - WEEK).toISOString() }),
    paged("trace", { kind, limit: 15 }, turnCard, whenEmpty),
  ]);
  const tab = (name, text) => h("a.chip", { href: href("turns", { kind: name }), id: `tab-${name}`, "aria-current": name === kind && "true" }, text);
  return [
    heading("Turns", "What was put in front of an agent, and whether its reply used it."),
    shares.total.surfaced > 0 && summary(shares),
    h("div.row", tab("context", "Injected"), tab("action", "At tool calls"), tab("recall", "Searched for")),
    logged,
  ];
}

function summary({ total, by_block, by_path }) {
  const labelled = total.surfaced - total.unlabelled;
  const counts = (name, shares) =>
    table([name, "Shown", "Used", "Consulted", "Ignored"], shares.map((one) => [words(one.name), one.surfaced, one.used, one.consulted, one.ignored]));
  return [
    h(
      "div.figures",
      figure(number(total.surfaced), "shown in the last week"),
      figure(number(labelled), "followed by a reply"),
      labelled > 0 && ["used", "ignored"].map((label) => figure(percent(total[label] / labelled), `of those were ${label}`)),
    ),
    h("details.why", h("summary", "By block and by path"), counts("Block", by_block), counts("Path", by_path)),
  ];
}

function turnCard({ at, session, scope, question, verdict, items, texts }) {
  const once = [...new Map(items.map((item) => [item.id, item])).values()];
  const rows = once.map(({ id, block, label }) => {
    const text = texts[id] ? short(texts[id], 160) : block === "handover" ? "An earlier session's working state" : "No longer stored";
    const shown = texts[id] && RECORD_BLOCKS.includes(block) ? recordLink(id, text) : text;
    return h("li", h("div.row", h("span.grow", shown), h("span.soft", words(block)), label ? tag(label) : tag("open", "no reply seen")));
  });
  return h(
    "article.card",
    h("div.meta", h("time", moment(at)), session && h("bdi", session), scope && h("bdi", scope), verdict && tag(verdict)),
    h("p.text", h("strong", short(question, 300) || "The start of a session")),
    rows.length ? h("ul.list.ruled", rows) : none("Nothing was shown."),
  );
}
