import { canWrite, get, post } from "../api.js";
import { h } from "../dom.js";
import { day, moment, value } from "../format.js";
import { ownSource } from "../parts/changes.js";
import { action, changing, confirmed, form, heading, paged, tag } from "../parts/controls.js";
import { recordLink } from "../parts/records.js";

export default async function agenda() {
  const [priorities, intentions, handover] = await Promise.all([
    paged("priorities", {}, priorityCard, "Nothing is pinned."),
    paged("intentions", {}, intentionCard, "Nothing is waiting."),
    get("handover"),
  ]);
  const when = h("input", { name: "due", "aria-label": "When", placeholder: "tomorrow at 9", required: true });
  return [
    heading("Agenda", "What is carried from one conversation to the next."),
    h("h2", "Priorities"),
    priorities,
    adder("priorities", "What must stay in view", "Pin"),
    h("h2", "Intentions"),
    intentions,
    adder("intentions", "Something to do", "Add", when),
    h("h2", "The handover, as the next conversation will get it"),
    h("pre.handover", handover.text),
  ];
}

function adder(path, prompt, verb, more) {
  const add = (fields) => changing(() => post(path, { ...fields, source: ownSource() }).then(() => "Added."));
  const text = h("input.grow", { id: `new-${path}`, name: "text", "aria-label": prompt, placeholder: prompt, required: true });
  return canWrite() && form(add, h("div.row", text, more, h("button", verb)));
}

function card(item, notes, actions) {
  const meta = h("div.meta", notes, h("span.tag", item.source), item.scope && h("bdi", item.scope), item.record && recordLink(item.record, "where it was said"));
  return h("article.card", h("div.row", h("div.grow", h("p.text", item.text), meta), h("div.buttons", actions)));
}

/** A button that asks for one line of text, and posts it to `path`. */
function asking(verb, path, name, prompt, said) {
  const body = () => h("label.stacked", prompt, h("input", { name, required: true }));
  return action(`${verb}…`, () => confirmed({ title: verb, body: body(), verb }, (fields) => post(path, fields).then(() => said)));
}

function priorityCard(priority) {
  const close = asking("Close", `priorities/${priority.id}/close`, "evidence", "What shows that it is done?", "Closed.");
  return card(priority, h("span", `pinned ${day(priority.pinned_at)}`), close);
}

function intentionCard(intention) {
  const { id, status, due_at, repeat, on_event, when, after, zombie } = intention;
  const triggers = [
    due_at && moment(due_at),
    repeat && "repeats",
    on_event && `on ${on_event}`,
    when && `when ${when.key} ${when.op} ${value(when.value)}`,
    after.length > 0 && "after other intentions",
    zombie,
  ];
  const end = (text, verb, said) => action(text, () => post(`intentions/${id}/${verb}`).then(() => said));
  return card(
    intention,
    [tag(status), h("span", triggers.filter(Boolean).join(" · "))],
    [
      end("Done", "complete", "Completed."),
      asking("Snooze", `intentions/${id}/snooze`, "until", "Until when? Such as: in 2 hours", "Snoozed."),
      end("Cancel", "cancel", "Cancelled."),
    ],
  );
}
