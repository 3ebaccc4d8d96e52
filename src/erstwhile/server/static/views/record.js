// One record: its conversation, its versions, its causes, and what can be done to it.

import { get, isCut } from "../api.js";
import { h } from "../dom.js";
import { moment, short } from "../format.js";
import { correct, forget, retireOrRestore } from "../parts/changes.js";
import { spans } from "../parts/charts.js";
import { action, button, table } from "../parts/controls.js";
import { flow } from "../parts/graphs.js";
import { attribution, recordCard } from "../parts/records.js";
import { href } from "../route.js";

const FIRST_READ = 5000;

export default async function record({ id = "", reach = 3, now }) {
  const path = `records/${encodeURIComponent(id)}`;
  const [own, turns, versions, causes] = await Promise.all([
    get(path, { excerpt: FIRST_READ }),
    get(`${path}/around`, { before: reach, after: reach, now }),
    get(`${path}/versions`, { now }),
    get(`${path}/causes`, { now }),
  ]);
  const place = turns.findIndex((turn) => turn.id === id);
  const mayGoOn = Math.max(place, turns.length - 1 - place) >= reach && reach < 200;
  const then = { ...turns[place], text: own.text };
  return [
    h("h1", own.session ? "Conversation" : "Record"),
    h(
      "p.lead",
      own.session && h("bdi", own.session),
      now && [` as it stood on ${now.slice(0, 10)}. `, h("a", { href: href("record", { id }) }, "See it today")],
    ),
    turns.map((turn) => (turn.id === id ? focusCard(then, !now) : recordCard(turn))),
    mayGoOn && h("p", h("a", { href: href("record", { id, now, reach: Number(reach) + 20 }) }, "Show more of the conversation")),
    versions.length > 1 && [h("h2", "When each version held"), h("div.card", spans(versions, (one) => one.text))],
    causes.causes.length + causes.depended.length + causes.survives.length > 0 && [h("h2", "Causes and effects"), flow(causes)],
  ];
}

function focusCard(record, changeable) {
  const text = h("p.text", record.text);
  const readOn = button("Show all of it", async () => {
    text.replaceWith(h("p.text", (await get(`records/${record.id}`, { excerpt: null })).text));
    readOn.remove();
  });
  const forgetIt = async () => {
    const said = await forget({ ids: [record.id] }, { scope: null });
    if (said) history.replaceState(null, "", href("timeline"));
    return said;
  };
  const { fact } = record.meta;
  return h(
    "article.card.focus",
    attribution(record, null),
    text,
    details(record),
    h(
      "div.row",
      isCut(record, FIRST_READ) && readOn,
      changeable && [
        record.origin === "facts" ? h("a", { href: href("facts", { key: fact }) }, "Open the fact") : action("Correct", () => correct(record)),
        retireOrRestore(record),
        action("Forget…", forgetIt, ".danger"),
      ],
    ),
  );
}

function details({ id, kind, ref, origin, recorded_at, meta }) {
  const extra = Object.keys(meta).length > 0 && short(JSON.stringify(meta), 2000);
  const fields = Object.entries({ id, kind, ref, origin, stored: moment(recorded_at), meta: extra });
  return h("details.why", h("summary", "Where it came from"), table(["Field", "Value"], fields.filter(([, given]) => given)));
}
