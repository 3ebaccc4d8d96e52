// Signs in, and draws the view that the address names.

import { get, hasToken, session, signIn, signOut } from "./api.js";
import { h, nodes } from "./dom.js";
import { current, refresh } from "./route.js";
import agenda from "./views/agenda.js";
import facts from "./views/facts.js";
import health from "./views/health.js";
import names from "./views/names.js";
import record from "./views/record.js";
import review from "./views/review.js";
import search from "./views/search.js";
import timeline from "./views/timeline.js";
import turns from "./views/turns.js";
import { signInForm } from "./views/welcome.js";

const VIEWS = new Map(Object.entries({ search, timeline, facts, names, review, agenda, turns, health, record }));
const THEME = "erstwhile.theme";
const SCOPE = "erstwhile.scope";
const main = document.getElementById("view");
let drawing = 0;
let drawn = null;

async function content(view, parameters) {
  try {
    if (!session.status?.records) await introduce();
    return await (VIEWS.get(view) ?? search)(parameters);
  } catch (error) {
    if (error.status !== 401) return h("p.card.error", { role: "alert" }, error.message);
    session.status = null;
    document.getElementById("tools").replaceChildren();
    return signInForm();
  }
}

async function draw() {
  takeToken();
  const { view, parameters } = current();
  const turn = ++drawing;
  main.setAttribute("aria-busy", "true");
  const children = await content(view, parameters);
  if (turn !== drawing) return; // a later view was asked for meanwhile
  const focused = main.contains(document.activeElement) ? document.activeElement.id : null;
  main.replaceChildren(...nodes(children));
  main.setAttribute("aria-busy", "false");
  document.title = `${view[0].toUpperCase()}${view.slice(1)} · erstwhile`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  const moved = drawn !== location.hash;
  drawn = location.hash;
  if (moved) scrollTo(0, 0);
  const target = main.querySelector(`[id="${focused}"]`) ?? main.querySelector("[autofocus]") ?? main;
  if (moved || focused !== null) target.focus({ preventScroll: true });
}

/** The printed link carries the token. Take it out of the address, and so out of the history. */
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  signIn(token);
  session.status = null;
  history.replaceState(null, "", "#/search");
}

async function introduce() {
  session.status = await get("status", { scope: null });
  const { token, scopes } = session.status;
  const paths = scopes.flatMap(({ scope }) => (scope?.split("/") ?? []).map((_, at, parts) => parts.slice(0, at + 1).join("/")));
  const choices = [...new Set(paths)].filter((path) => !token.scope || path.startsWith(`${token.scope}/`));
  session.scope = choices.includes(sessionStorage.getItem(SCOPE)) ? sessionStorage.getItem(SCOPE) : "";
  const picker = h(
    "select",
    { "aria-label": "Scope", onchange: ({ target }) => chooseScope(target.value) },
    h("option", { value: "" }, token.scope || "All scopes"),
    choices.map((path) => h("option", { value: path, selected: path === session.scope }, path)),
  );
  const tools = [
    token.read_only && h("span.tag", "read-only"),
    (choices.length > 0 || token.scope !== "") && picker,
    h("button", { type: "button", onclick: switchTheme, "aria-label": "Switch between light and dark" }, "◐"),
    hasToken() && h("button", { type: "button", onclick: leave }, "Sign out"),
  ];
  document.getElementById("tools").replaceChildren(...nodes(tools));
}

function chooseScope(scope) {
  session.scope = scope;
  sessionStorage.setItem(SCOPE, scope);
  refresh();
}

function leave() {
  signOut();
  session.status = null;
  refresh();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  localStorage.setItem(THEME, dataset.theme);
}

function shortcut(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  const question = document.getElementById("question");
  if (question) question.focus();
  else location.hash = "#/search";
}

if (localStorage.getItem(THEME)) document.documentElement.dataset.theme = localStorage.getItem(THEME);
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("keydown", shortcut);
addEventListener("hashchange", draw);
addEventListener("refresh", draw);
draw();
