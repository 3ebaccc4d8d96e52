// Times are shown in the store's zone, so that a day here is the day that a question means.

import { session } from "./api.js";

const formats = new Map();

function formatted(instant, options, locale) {
  const key = JSON.stringify([options, locale]);
  if (!formats.has(key)) {
    try {
      formats.set(key, new Intl.DateTimeFormat(locale, { timeZone: session.status.zone, ...options }));
    } catch {
      formats.set(key, new Intl.DateTimeFormat(locale, options)); // a zone that the browser does not know
    }
  }
  return formats.get(key).format(new Date(instant));
}

export const day = (instant) => formatted(instant, { dateStyle: "medium" });
export const moment = (instant) => formatted(instant, { dateStyle: "medium", timeStyle: "short" });
export const calendarDay = (date) => formatted(`${date}T00:00Z`, { dateStyle: "medium", timeZone: "UTC" });
export const number = (value) => value.toLocaleString();
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const words = (name) => name.replaceAll("_", " ");
export const value = (data) => (typeof data === "string" ? data : JSON.stringify(data));

export function short(text, length) {
  const characters = [...text.slice(0, 2 * length + 2)];
  return characters.length > length ? `${characters.slice(0, length).join("").trimEnd()}…` : text;
}
