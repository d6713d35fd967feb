// Text reaches the page only as text nodes and attributes, so no name is ever read as markup.

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, unknown>} Attributes `onNAME` listens, `style` is an object, and the rest are attributes. */

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Children} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("aria-") && value !== undefined) element.setAttribute(name, String(value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return setChildren(element, children);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Children} children
 */
export function setChildren(element, ...children) {
  const all = document.createDocumentFragment();
  /** @param {Child} child */
  const add = (child) => (Array.isArray(child) ? child.forEach(add) : child && all.append(child));
  add(children);
  element.replaceChildren(all);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Children} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Children} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Leaves the same text alone, so that it can be selected and is not announced again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Element} element */
export function isShown(element) {
  return element.isConnected && !element.closest("[hidden]");
}
