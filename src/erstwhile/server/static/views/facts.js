import { canWrite, get, post } from "../api.js";
import { h } from "../dom.js";
import { day, short, value } from "../format.js";
import { ownSource } from "../parts/changes.js";
import { spans } from "../parts/charts.js";
import { changing, form, heading, none, paged, tag } from "../parts/controls.js";
import { go, href } from "../route.js";

export default async function facts({ key, day: date }) {
  if (key) return history(key);
  const asOf = h("div.row", h("label", "As of", h("input", { type: "date", id: "day", name: "day", value: date })), h("button", "Show"));
  return [
    heading("Facts", "Keyed values. Open one to see when each of its values held."),
    form((fields) => go("facts", fields), asOf),
    await paged("facts", { as_of: date }, factCard, date ? "No fact had a value on that day." : "No facts have been set."),
    setter(),
  ];
}

export function factCard(fact) {
  return h(
    "div.card",
    h(
      "div.row",
      h("a", { href: href("facts", { key: fact.key }) }, fact.key),
      h("bdi.grow", short(value(fact.value), 200)),
      fact.disputes.length > 0 && tag("disputed"),
      h("span.soft", `since ${day(fact.valid_from)}`, fact.scope && ` · ${fact.scope}`),
      h("span.tag", fact.source),
    ),
  );
}

async function history(key) {
  const items = [];
  for (let cursor = 0; cursor !== null; ) {
    const page = await get("facts/history", { key, limit: 500, cursor });
    items.push(...page.items);
    cursor = page.next;
  }
  return [
    heading(key, "When each value held. A disputed one lost to a stronger source."),
    items.length ? h("div.card", spans(items.slice(-200), (fact) => value(fact.value))) : none("This key has no values."),
    items.length > 200 && none("Only the last 200 are drawn."),
    setter(key, items.at(-1)?.scope),
  ];
}

/** Numbers, lists and the like keep their type; anything that is not JSON is text. */
function parsed(text) {
  try {
    return JSON.parse(text) ?? text;
  } catch {
    return text;
  }
}

function setter(key, scope) {
  const save = async (fields) => {
    const fact = await post("facts", { key, scope, ...fields, value: parsed(fields.value), source: ownSource() });
    return fact.state === "disputed" ? "Kept as disputed: a stronger source says otherwise." : "Saved.";
  };
  const fields = h(
    "div.row",
    !key && h("input.grow", { name: "key", "aria-label": "Key", placeholder: "Key, such as deploy.region", required: true }),
    h("input.grow", { name: "value", "aria-label": "Value", placeholder: "Value", required: true }),
    h("label", "From", h("input", { type: "date", name: "valid_from" })),
    h("button", "Set"),
  );
  return canWrite() && [h("h2", "Set a value"), form((given) => changing(() => save(given)), fields)];
}
