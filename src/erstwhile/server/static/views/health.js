import { get, ownsStore, post } from "../api.js";
import { h } from "../dom.js";
import { count, day, number } from "../format.js";
import { action, figure, heading, table, tag } from "../parts/controls.js";

export default async function health() {
  const [status, { lag, location, bytes, models, off }] = await Promise.all([get("status"), get("condition")]);
  const catchUp = async () => `Encoded ${count((await post("catch-up")).encoded, "record")}.`;
  const scopes = status.scopes.map((one) => [one.scope ?? "(root)", number(one.records), day(one.first), day(one.last)]);
  return [
    heading("Health", location ?? `The scope ${status.token.scope}`),
    h(
      "div.figures",
      figure(number(status.records), "records"),
      figure(number(lag.records), "waiting for vectors"),
      figure(lag.seconds ? duration(lag.seconds) : "0 s", "behind live transcripts"),
      bytes !== null && figure(`${number(Math.round(bytes / 1e5) / 10)} MB`, "in the store's file"),
    ),
    lag.records > 0 && h("div.row", h("span.soft", "Waiting records are found by their words only."), ownsStore() && action("Encode the next 1,000", catchUp)),
    lag.seconds > 300 && h("p.error", "Transcripts have grown without being stored. A hook may have stopped."),
    h("h2", "Models"),
    h("div.card", table(["Role", "Model", "State"], models.map((model) => [model.role, model.name, tag(model.state)]))),
    scopes.length > 0 && [h("h2", "Scopes"), h("div.card", table(["Scope", "Records", "First", "Last"], scopes))],
    off.length > 0 && h("p.soft", `Switched off: ${off.join(", ")}.`),
    h("p.soft", h("code", "erstwhile doctor"), ` checks the store in depth. Version ${status.version}, times in ${status.zone}. `, h("a", { href: "docs" }, "API reference")),
  ];
}

function duration(seconds) {
  const [size, unit] = [[86_400, "d"], [3600, "h"], [60, "min"], [0, "s"]].find(([least]) => seconds >= least);
  return `${Math.round(seconds / (size || 1))} ${unit}`;
}
