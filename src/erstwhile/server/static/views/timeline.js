import { get, session } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { histogram } from "../parts/charts.js";
import { form, heading, paged } from "../parts/controls.js";
import { recordCard } from "../parts/records.js";
import { go, href } from "../route.js";
import { emptyStore } from "./welcome.js";

export default async function timeline({ since, until }) {
  if (!session.status.records) return emptyStore();
  const [activity, records] = await Promise.all([
    get("activity", { since, until }),
    paged("records", { since, until }, recordCard, "Nothing was said in these days."),
  ]);
  const total = activity.buckets.reduce((sum, bucket) => sum + bucket.records, 0);
  const date = (text, name, value) => h("label", text, h("input", { type: "date", id: name, name, value }));
  const range = h(
    "div.row",
    date("From", "since", since),
    date("To", "until", until),
    h("button", "Show"),
    (since || until) && h("a", { href: href("timeline") }, "All time"),
  );
  return [
    heading("Timeline", `${count(total, "record")}, newest first. Choose a bar to look closer.`),
    total > 0 && histogram(activity),
    form((fields) => go("timeline", fields), range),
    records,
  ];
}
