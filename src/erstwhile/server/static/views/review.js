import { canWrite, ownsStore, post } from "../api.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { forget, retireOrRestore } from "../parts/changes.js";
import { action, changing, form, heading, none, paged, tag } from "../parts/controls.js";
import { quoted, recordCard } from "../parts/records.js";
import { href } from "../route.js";
import { factCard } from "./facts.js";

const CLAIMS = { supersedes: "The later replaces the earlier", disputes: "A weaker source disagrees", caused_by: "The earlier caused the later" };
const links = (query, whenEmpty) => () => paged("links", query, linkCard, whenEmpty);
const TABS = new Map([
  ["Noticed", links({ basis: "noticed", review: "open" }, "Nothing noticed is waiting for you.")],
  ["Disputes", disputes],
  ["Confirmed", links({ review: "confirmed" }, "Nothing has been confirmed.")],
  ["Undone", links({ review: "undone" }, "Nothing has been undone.")],
  ["Retired", () => paged("retired", {}, (record) => recordCard(record, retireOrRestore(record)), "Nothing is retired.")],
  ["Forget", forgetting],
]);

export default async function review({ tab }) {
  const chosen = TABS.has(tab) ? tab : "Noticed";
  const tabs = [...TABS.keys()].map((name) =>
    h("a.chip", { href: href("review", { tab: name }), id: `tab-${name}`, "aria-current": name === chosen && "true" }, name),
  );
  return [
    heading("Review", "What the memory worked out by itself is a guess until you confirm it."),
    h("div.row", tabs),
    await TABS.get(chosen)(),
    chosen === "Noticed" && ownsStore() && h("div.row", action("Look for replacements now", consolidate)),
  ];
}

function disputes() {
  return Promise.all([
    paged("links", { kind: "disputes", review: "open" }, linkCard, "No dispute between records is waiting for you."),
    h("h2", "Facts"),
    paged("facts", { disputed: true }, factCard, "No fact is disputed."),
  ]);
}

async function consolidate() {
  const report = await post("consolidate", undefined, { budget: 200 });
  return [`Noticed ${count(report.superseded, "replacement")} and ${count(report.disputed, "dispute")}.`, ...report.notices].join(" ");
}

function linkCard(link) {
  const decide = (text, verb, said, style) => action(text, () => post(`links/${link.id}/${verb}`).then(() => said), style);
  return h(
    "article.card",
    h(
      "div.row",
      h("strong", CLAIMS[link.kind]),
      h("span.soft.grow", link.basis === "noticed" ? `noticed, ${percent(link.confidence)} sure` : "stated"),
      link.review && tag(link.review),
      h(
        "div.buttons",
        link.review !== "confirmed" && decide("Confirm", "confirm", "Confirmed.", ".primary"),
        link.review !== "undone" && decide("Undo", "undo", "Undone. It will not be noticed again."),
      ),
    ),
    h("div.pair", h("div", quoted(link.earlier)), h("div", quoted(link.later))),
  );
}

function forgetting() {
  if (!canWrite()) return none("This token is read-only.");
  const field = (text, name) => h("label.stacked", text, h("input", { name, autocomplete: "off" }));
  const fields = [
    h("p", "Delete for good whatever meets every condition that you fill in. You see it all first."),
    field("Has all of these words", "search"),
    field("In this conversation", "session"),
    field("From this file or folder", "origin"),
    field("In this scope, or under it", "scope"),
    h("button.danger", "Preview"),
  ];
  return h("div.card", form((selection) => changing(() => forget(selection)), fields));
}
