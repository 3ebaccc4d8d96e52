import { EXCERPT, get, isCut, post, session } from "../api.js";
import { h } from "../dom.js";
import { calendarDay, count, day, percent, words } from "../format.js";
import { signals } from "../parts/charts.js";
import { form } from "../parts/controls.js";
import { attribution, recordCard, recordLink } from "../parts/records.js";
import { go, href } from "../route.js";
import { emptyStore } from "./welcome.js";

const VERDICTS = { found: "Found", weak: "A weak match", nothing: "Nothing on record" };
const FIRST_HITS = 10;

export default async function search(parameters) {
  if (!session.status.records) return emptyStore();
  const below = parameters.q?.trim() ? results(parameters) : latest();
  return [controls(parameters), await below.catch(failed)];
}

/** A refused question stays in its box, to be mended. */
function failed(error) {
  if (error.status === 401) throw error;
  return h("p.card.error", { role: "alert" }, error.message);
}

function controls({ q, day: date, then, deep }) {
  const resubmit = ({ target }) => target.form.requestSubmit();
  const check = (name, checked, text) =>
    h("label", h("input", { type: "checkbox", id: name, name, checked: Boolean(checked), onchange: resubmit }), text);
  // Typing a date fires a change for each digit, and redrawing would cut the typing short. Enter submits it.
  let typed = false;
  const picker = {
    onkeydown: () => (typed = true),
    onpointerdown: () => (typed = false),
    onchange: (event) => typed || resubmit(event),
  };
  const question = { type: "search", id: "question", name: "q", value: q, autofocus: !q, autocomplete: "off" };
  return form((fields) => go("search", fields), [
    h(
      "div.row.ask",
      { role: "search" },
      h("input.grow", { ...question, "aria-label": "Question", placeholder: "Ask about anything that was said" }),
      h("button.primary", "Search"),
    ),
    h(
      "div.row",
      h("label", "As of", h("input", { type: "date", id: "day", name: "day", value: date, ...picker })),
      check("then", then, "Hide what was said after that day"),
      check("deep", deep, "Search deeper"),
    ),
  ]);
}

async function latest() {
  const { items } = await get("records", { limit: 6 });
  return [h("h2", "Said last"), items.map((record) => recordCard(record))];
}

async function results(parameters) {
  const { q, day: date, then, deep } = parameters;
  const k = Number(parameters.k) || FIRST_HITS;
  const now = date && then ? `${date}T23:59:59.999999` : null;
  const found = await post("recall", { question: q, k, as_of: date, now, deep: Boolean(deep) });
  const hits = h("ol.list.hits", found.hits.map((hit) => h("li", hitCard(hit, found.reading, now))));
  const more = found.hits.length === k && k < 100 && h("a", { href: href("search", { ...parameters, k: k + 30 }) }, "Show more");
  if (found.verdict !== "nothing") return [verdict(found, date), hits, more];
  const anyway = h("details", { open: k > FIRST_HITS }, h("summary.soft", "Show the nearest records anyway"), hits, more);
  return [verdict(found, date), found.hits.length > 0 && anyway];
}

function verdict({ verdict: name, strength, missing, notices, lag, reading }, date) {
  return h(
    `section.verdict.${name}`,
    { role: "status" },
    h("strong", VERDICTS[name]),
    h("span.soft", `strength ${percent(strength)}`, date ? `, as of ${calendarDay(date)}` : null),
    missing && h("p", missing),
    understood(reading),
    notices.map((notice) => h("p.soft", notice)),
    lag.records > 0 && h("p.soft", `Still to be indexed by meaning: ${count(lag.records, "record")}.`),
  );
}

function understood(reading) {
  const period = (start, end) => [...new Set([day(start), day(new Date(end) - 1)])].join(" to ");
  const parts = {
    "Read as": reading.terms,
    Identifiers: reading.identifiers,
    Speakers: reading.speakers,
    Names: reading.entities.map((name) => h("a", { href: href("names", { name }) }, name)),
    "Never mentioned": reading.unknown,
    Dates: reading.dates.map(({ text, start, end }) => `${text} (${period(start, end)})`),
    Window: reading.window ? [period(...reading.window)] : [],
    Anchor: reading.anchor ? [recordLink(reading.anchor.id, `${reading.anchor.relation} ${reading.anchor.phrase}`)] : [],
    "State on": reading.as_of ? [day(reading.as_of)] : [],
    Cues: reading.cues.map(words),
    Parts: reading.parts,
  };
  const listed = (items) => items.map((item, place) => [place > 0 && ", ", item]);
  const given = Object.entries(parts).filter(([, items]) => items.length);
  return h("dl.reading", { "aria-label": "How the question was read" }, given.map(([name, items]) => h("div", h("dt", name), h("dd", listed(items)))));
}

function hitCard(hit, reading, now) {
  const text = isCut(hit, EXCERPT) ? `${hit.span[0] ? "…" : ""}${hit.passage}…` : hit.text;
  const isRecord = hit.agenda.every((item) => item.id !== hit.id);
  const [target, label] = isRecord ? [href("record", { id: hit.id, now }), "conversation"] : [href("agenda"), "agenda"];
  return h(
    `article.card.${hit.state}`,
    attribution(hit, h("a", { href: target }, `Open the ${label}`)),
    h("p.text", highlighted(text, [...reading.terms, ...reading.identifiers])),
    hit.agenda.map(standing),
    h(
      "details.why",
      h("summary", `Why it ranked: ${hit.paths.map(words).join(", ") || "next to a match"}`),
      signals(hit.why),
      hit.chain.map((step) => h("p", "Reached from ", recordLink(step.id, "another record"), ` through ${step.via}.`)),
      h("p", `Rank ${hit.rank}, score ${hit.score.toFixed(2)}. The bars compare it with an average candidate.`),
    ),
  );
}

function standing({ kind, status, due_at: due, evidence, closed_by: turn }) {
  const shown = evidence && [": ", turn ? recordLink(turn, evidence) : evidence];
  return h("p.soft", `${kind}, ${status}`, due && `, due ${day(due)}`, shown);
}

/** Marks the question's words. Their first letters stand in for a stem. */
function highlighted(text, terms) {
  const stem = (word) => word.toLowerCase().replace(/(?<=...)s$/, "").slice(0, /\d/.test(word) ? undefined : 6);
  const WORD = /([\p{L}\p{N}]+)/u;
  const wanted = new Set(terms.flatMap((term) => term.split(WORD).filter((_, place) => place % 2)).map(stem));
  return text.split(WORD).map((piece, place) => (place % 2 && wanted.has(stem(piece)) ? h("mark", piece) : piece));
}
