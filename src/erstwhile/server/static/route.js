// The address holds all of a view's state, so Back, reload and bookmarks work.

import { filled } from "./api.js";

export function href(view, parameters = {}) {
  const query = String(new URLSearchParams(filled(parameters)));
  return `#/${view}${query && "?"}${query}`;
}

export function current() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  return { view: view ?? "search", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Draw the view again, after a change to the store. */
export const refresh = () => dispatchEvent(new Event("refresh"));

export function go(view, parameters) {
  const target = href(view, parameters);
  if (target === location.hash) refresh();
  else location.hash = target;
}
