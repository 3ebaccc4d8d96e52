// Talks to the server. The token is kept for this origin, port included, which a cookie would not be.

const TOKEN = "erstwhile.token";

/** How many characters of each record a list asks for. One that was longer comes with an ellipsis after them. */
export const EXCERPT = 600;
export const isCut = (record, length) => [...record.text].length > length;

/** What the page knows of its session: the chosen scope, and the reply of /api/status. */
export const session = { scope: "", status: null };

export const signIn = (token) => localStorage.setItem(TOKEN, token);
export const signOut = () => localStorage.removeItem(TOKEN);
export const hasToken = () => localStorage.getItem(TOKEN) !== null;
export const canWrite = () => !session.status.token.read_only;
export const ownsStore = () => canWrite() && !session.status.token.scope;

export function headers() {
  const signed = hasToken() ? { Authorization: `Bearer ${localStorage.getItem(TOKEN)}` } : {};
  return { ...signed, "Content-Type": "application/json" };
}

/** An object without its empty values. */
export const filled = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null && value !== undefined && value !== ""));

async function call(method, path, query, body) {
  const parameters = new URLSearchParams(filled({ scope: session.scope, excerpt: EXCERPT, ...query }));
  const request = { method, headers: headers(), body: body && JSON.stringify(filled(body)) };
  const reply = await fetch(`api/${path}?${parameters}`, request).catch(() => {
    throw new Error("The server does not answer. Is `erstwhile serve` still running?");
  });
  if (reply.ok) return reply.json();
  const failure = await reply.json().catch(() => ({ error: `The server failed (${reply.status}).` }));
  throw Object.assign(new Error(failure.error), { status: reply.status });
}

export const get = (path, query = {}) => call("GET", path, query);
export const post = (path, body, query = {}) => call("POST", path, query, body);
