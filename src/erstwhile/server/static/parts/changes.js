// Correcting, retiring and forgetting.

import { post, session } from "../api.js";
import { h } from "../dom.js";
import { count, number } from "../format.js";
import { href } from "../route.js";
import { action, confirmed, toast } from "./controls.js";
import { attribution } from "./records.js";

/** Whoever uses the page speaks with all the authority that their token has. */
export const ownSource = () => session.status.token.highest_source;

export function retireOrRestore(record) {
  const [verb, path, said] =
    record.state === "retired" ? ["Restore", "restore", "Restored."] : ["Retire", "retire", "Retired. Review lists it, to restore."];
  return action(verb, () => post(`records/${record.id}/${path}`).then(() => said));
}

export function correct(record) {
  const body = [
    h("p.soft", "Your words replace this record from now on. The old words stay findable, labelled as superseded."),
    h("label.stacked", "What is true", h("textarea", { name: "text", rows: 4, required: true }, record.text.length <= 2000 && record.text)),
  ];
  return confirmed({ title: "Correct this record", body, verb: "Save the correction" }, async ({ text }) => {
    const note = { text, supersedes: record.id, scope: record.scope, source: ownSource() };
    const saved = await post("records", note, { scope: null });
    history.pushState(null, "", href("record", { id: saved.id }));
    return saved.state === "disputed" ? `Saved as a dispute: only a token that writes as ${record.source} can replace this record.` : "Corrected.";
  });
}

/** Shows what a selection would delete, and deletes it if the user agrees. */
export async function forget(selection, query = {}) {
  const doomed = await post("forget", { ...selection, dry_run: true }, query);
  if (!doomed.records && !doomed.agenda) return toast("Nothing matches, so nothing was forgotten.");
  const what = [doomed.records && count(doomed.records, "record"), doomed.agenda && count(doomed.agenda, "agenda item")];
  const named = what.filter(Boolean).join(" and ");
  const unlisted = doomed.records - doomed.preview.length;
  const body = [
    h("p.soft", "What is listed here is deleted, with all that was derived from it. That cannot be undone."),
    h(
      "ul.list.ruled.preview",
      { tabindex: 0, "aria-label": "What will be deleted" },
      doomed.preview.map((record) => h("li", attribution(record, null), h("p.text", record.text))),
      doomed.agenda_preview.map((text) => h("li", h("span.tag", "agenda"), h("p.text", text))),
      unlisted > 0 && h("li.soft", `and ${number(unlisted)} more`),
    ),
  ];
  return confirmed({ title: `Forget ${named}?`, body, verb: "Forget for good", danger: true }, async () => {
    const now = await post("forget", { ...selection, dry_run: true }, query);
    if (String([now.ids, now.agenda]) !== String([doomed.ids, doomed.agenda])) {
      throw new Error("More has been written since this preview. Cancel, and look again.");
    }
    await post("forget", selection, query);
    session.status.records = 0; // has the page ask again what the store holds
    return `Forgot ${named}.`;
  });
}
