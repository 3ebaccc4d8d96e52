// What a newcomer sees: no token yet, or no records.

import { hasToken, signIn } from "../api.js";
import { h } from "../dom.js";
import { button, form, heading } from "../parts/controls.js";
import { refresh } from "../route.js";

export function signInForm() {
  const submit = ({ token }) => (signIn(token.trim()), refresh());
  const field = { name: "token", type: "password", "aria-label": "Token", required: true, autofocus: true, pattern: "[ -~]+" };
  return [
    heading("Sign in", ["Open the link that ", h("code", "erstwhile serve"), " printed, or paste a token."]),
    hasToken() && h("p.error", { role: "alert" }, "That token is not valid. The server makes a new one each time that it starts."),
    form(submit, h("div.row.ask", h("input.grow", field), h("button.primary", "Sign in"))),
  ];
}

const WAYS = [
  ["Connect your agent", "It then remembers its conversations as they happen.", "erstwhile setup"],
  ["Import what you already have", "Agent transcripts, chat exports and folders of notes.", "erstwhile ingest PATH"],
  ["Or write something down", "It can be found at once.", 'erstwhile remember "We deploy on Tuesdays."'],
];

export const emptyStore = () => [
  heading("Nothing is remembered yet", "There are three ways to start. Give each the same --db as this server, if it had one."),
  WAYS.map(([title, text, command]) => h("section.card", h("h2", title), h("p.soft", text), h("pre", command))),
  button("Look again", refresh),
];
