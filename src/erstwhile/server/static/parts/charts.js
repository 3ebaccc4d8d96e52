// Bars: activity over time, when each value held, and what moved a score.

import { h } from "../dom.js";
import { calendarDay, count, day, short, words } from "../format.js";
import { href } from "../route.js";
import { recordLink } from "./records.js";

const share = (part, whole) => `${(100 * part) / (whole || 1)}%`;
const track = (style, from, length) => h("div.track", h(`i.${style}`, { "--from": from, "--length": length }));

/** Each bar leads to its own days. */
export function histogram({ grain, buckets }) {
  const most = Math.max(...buckets.map((bucket) => bucket.records));
  const bars = buckets.map(({ first, last, records }) => {
    if (!records) return h("span");
    const title = `${calendarDay(first)}${first === last ? "" : ` to ${calendarDay(last)}`}: ${count(records, "record")}`;
    const target = href("timeline", { since: first, until: last });
    return h("a", { href: target, title, "aria-label": title, tabindex: -1 }, h("i", { "--share": share(records, most) }));
  });
  const links = bars.filter((bar) => bar.href);
  links.at(-1)?.setAttribute("tabindex", 0);
  const onkeydown = (event) => links[links.indexOf(event.target) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]]?.focus();
  const ends = [buckets[0].first, buckets.at(-1).last].map((date) => h("span", calendarDay(date)));
  return h(
    "div.card",
    h("div.histogram", { role: "group", "aria-label": `Records by ${grain}. Arrow keys move between bars.`, onkeydown }, bars),
    h("div.axis", ends[0], h("span", `by ${grain}, at most ${count(most, "record")}`), ends[1]),
  );
}

/** One bar for each version, on one axis that runs to the present. */
export function spans(versions, label) {
  const time = (instant) => new Date(instant).getTime();
  const first = Math.min(...versions.map((one) => time(one.valid_from)));
  const now = Date.now();
  const last = Math.max(now, ...versions.map((one) => time(one.valid_to ?? one.valid_from)));
  const rows = versions.map((one) => {
    const [from, to] = [time(one.valid_from), one.valid_to ? time(one.valid_to) : last];
    const held = one.valid_to ? `${day(from)} to ${day(to)}` : `since ${day(from)}`;
    return h(
      "li",
      h("div.label", recordLink(one.id, short(label(one), 90)), h("span.soft", `${held} · ${one.source} · ${one.state}`)),
      track(one.state, share(from - first, last - first), share(to - from, last - first)),
    );
  });
  return [h("ol.list.spans", rows), h("div.axis", h("span", day(first)), h("span", last === now ? "now" : day(last)))];
}

/** What each group of signals added to a score, or took from it. */
export function signals(why) {
  const entries = Object.entries(why).sort(([, a], [, b]) => b - a);
  const most = Math.max(...entries.map(([, amount]) => Math.abs(amount)));
  const rows = entries.map(([name, amount]) => [
    h("span", words(name)),
    track(amount < 0 ? "against" : "for", "0%", share(Math.abs(amount), most)),
    h("span", `${amount < 0 ? "−" : "+"}${Math.abs(amount).toFixed(2)}`),
  ]);
  return h("div.signals", rows);
}
