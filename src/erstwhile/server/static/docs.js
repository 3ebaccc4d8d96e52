// The API reference, drawn from openapi.json. A call can be tried with the token that the page signed in with.

import { filled, headers } from "./api.js";
import { h, nodes } from "./dom.js";
import { form, table, tag } from "./parts/controls.js";

const spec = await (await fetch("openapi.json")).json();
const resolved = (schema) => (schema?.$ref ? spec.components.schemas[schema.$ref.split("/").pop()] : schema);
const prose = (text = "") => text.split("`").map((piece, place) => (place % 2 ? h("code", piece) : piece));

function typeOf(schema) {
  const own = resolved(schema);
  if (own.enum) return own.enum.join(" | ");
  if (own.anyOf) return own.anyOf.filter((one) => one.type !== "null").map(typeOf).join(" or ");
  if (own.items) return `list of ${typeOf(own.items)}`;
  return schema.$ref ? own.title : (own.format ?? own.type ?? "any");
}

function fieldsOf(title, schema) {
  const { properties, required = [], description } = resolved(schema);
  const rows = Object.entries(properties ?? {}).map(([name, field]) => [
    h("code", name),
    typeOf(field),
    field.default === undefined ? (required.includes(name) ? "required" : "") : `default ${JSON.stringify(field.default)}`,
  ]);
  return [h("p.soft", prose(description)), rows.length > 0 && table([title, "Type", ""], rows)];
}

function operation({ path, method, description, parameters = [], requestBody, responses }) {
  const body = requestBody?.content["application/json"].schema;
  const reply = (responses[200] ?? responses[201])?.content?.["application/json"].schema;
  const example = Object.fromEntries((resolved(body)?.required ?? []).map((name) => [name, ""]));
  const output = h("pre", { hidden: true });
  const show = (text) => (output.replaceChildren(...nodes(text)), (output.hidden = false));
  const send = async ({ body: json, ...given }) => {
    const target = path.slice(1).replace("{id}", encodeURIComponent(given.id));
    const query = new URLSearchParams(filled({ ...given, id: null }));
    const answer = await fetch(`${target}?${query}`, { method: method.toUpperCase(), headers: headers(), body: json });
    const text = await answer.text();
    const isJson = text && answer.headers.get("Content-Type") === "application/json";
    show(`${answer.status}\n${isJson ? JSON.stringify(JSON.parse(text), null, 2) : text}`);
  };
  const rows = parameters.map((one) => [
    h("code", one.name),
    [typeOf(one.schema), h("div.soft", prose(one.description))],
    h("input", { name: one.name, required: one.required, placeholder: one.schema.default, "aria-label": one.name, size: 12 }),
  ]);
  const trial = [
    rows.length > 0 && table(["Parameter", "Type", "Try"], rows),
    body && [fieldsOf("Body", body), h("textarea", { name: "body", rows: 4, "aria-label": "Body" }, JSON.stringify(example, null, 2))],
    h("div.row", h("button.primary", "Send")),
  ];
  return h(
    "details.card.operation",
    h("summary", tag(method, method.toUpperCase()), h("code", path), h("span.soft", prose(description))),
    form(send, trial, show),
    output,
    reply && [h("p", `Returns ${typeOf(reply)}.`), fieldsOf("Reply", reply.items ?? reply)],
  );
}

const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, details]) => ({ path, method, ...details })),
);
const groups = [...Map.groupBy(operations, (one) => one.tags[0])].map(([name, own]) => [h("h2", name), own.map(operation)]);
document.getElementById("view").append(...nodes([h("h1", "API"), h("p.lead", prose(spec.info.description)), groups]));
