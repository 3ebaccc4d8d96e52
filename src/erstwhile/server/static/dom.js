// Builds elements. Strings only ever become text nodes, and the content security policy forbids parsing markup.

const UNPRINTABLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text with its control characters, which could hide or reorder words, spelt out. */
export function visible(text) {
  return String(text).replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

/** Children as nodes. Lists are flattened, and null and false are left out. */
export function nodes(children) {
  return [children]
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== false)
    .map((child) => (child instanceof Node ? child : document.createTextNode(visible(child))));
}

function build(create, selector, rest) {
  const [name, ...classes] = selector.split(".");
  const element = create(name);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...nodes(rest));
  return element;
}

/** `h("a.chip", {href}, "text")`. Attributes are optional; `onclick` is a listener and `--name` a CSS variable. */
export const h = (selector, ...rest) => build((name) => document.createElement(name), selector, rest);

export const svg = (selector, ...rest) =>
  build((name) => document.createElementNS("http://www.w3.org/2000/svg", name), selector, rest);
