import { h, setChildren } from "./dom.js";
import { clamp } from "./format.js";

const ROW_HEIGHT = 22;
let lists = 0;

/**
 * A list of any length, of which only the rows in view exist.
 * @template T
 */
export class List {
  /** @type {T[]} */
  items = [];
  index = -1;
  #id = `list-${++lists}`;
  #rows = h("div", { class: "rows", role: "none" });
  #drawn = "";

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {(item: T) => string[]} options.cells
   * @param {(item: T) => string} [options.tone] The class of its row.
   * @param {(item: T) => void} [options.choose] It has become the current one.
   * @param {(item: T) => void} [options.toggle] It was clicked, or has had Space.
   * @param {(item: T) => boolean} [options.isTicked] For a list in which several can be chosen.
   */
  constructor(options) {
    this.options = options;
    const attributes = { "aria-label": options.label, "aria-multiselectable": Boolean(options.isTicked) };
    this.element = h("div", { class: "list", role: "listbox", tabindex: 0, ...attributes }, this.#rows);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.press(event));
    this.#rows.addEventListener("pointerdown", ({ clientY }) => {
      this.#moveTo(Math.floor((clientY - this.#rows.getBoundingClientRect().top) / ROW_HEIGHT));
      this.#toggle();
    });
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /**
   * @param {T[]} items
   * @param {number} index
   */
  set(items, index) {
    [this.items, this.index] = [items, index];
    this.#rows.style.height = `${items.length * ROW_HEIGHT}px`;
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const page = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (step !== undefined) this.#moveTo(this.index + step);
    else if (event.key === " " && this.options.toggle) this.#toggle();
    else return;
    event.preventDefault();
  }

  #toggle() {
    const item = this.items[this.index];
    if (item !== undefined) this.options.toggle?.(item);
    this.draw();
  }

  /** @param {number} index */
  #moveTo(index) {
    this.index = clamp(index, 0, this.items.length - 1);
    this.reveal();
    const item = this.items[this.index];
    if (item !== undefined) this.options.choose?.(item);
  }

  reveal() {
    const [top, { scrollTop, clientHeight }] = [this.index * ROW_HEIGHT, this.element];
    this.element.scrollTop = clamp(scrollTop, top + ROW_HEIGHT - clientHeight, top);
    this.draw();
  }

  draw() {
    const { cells, tone, isTicked } = this.options;
    const first = Math.floor(this.element.scrollTop / ROW_HEIGHT);
    const shown = this.items.slice(first, first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 1);
    const rows = shown.map((item) => ({ texts: cells(item), tone: tone?.(item) ?? "", isTicked: isTicked?.(item) }));
    const drawn = JSON.stringify([first, this.index, rows]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    setChildren(
      this.#rows,
      rows.map(({ texts, tone, isTicked }, offset) => {
        const [index, isCurrent] = [first + offset, first + offset === this.index];
        const place = { id: `${this.#id}-${index}`, style: { top: `${index * ROW_HEIGHT}px` } };
        const state = { class: `${tone} ${isCurrent ? "current" : ""}`, "aria-selected": isTicked ?? isCurrent };
        return h(
          "div",
          { role: "option", ...place, ...state },
          texts.map((text) => h("span", {}, text)),
        );
      }),
    );
    this.element.setAttribute("aria-activedescendant", `${this.#id}-${this.index}`);
  }

  /**
   * A box whose arrow keys move in this list.
   * @param {string} label
   * @param {() => void} search
   */
  searchBox(label, search) {
    const onkeydown = (/** @type {KeyboardEvent} */ event) =>
      /^(Arrow(Up|Down)|Page)/.test(event.key) && this.press(event);
    return h("input", { type: "search", "aria-label": label, placeholder: label, oninput: search, onkeydown });
  }
}

/**
 * Gives a test for text that has every word of `query`, in any order and case.
 * @param {string} query
 */
export function matcher(query) {
  const wanted = query.normalize().toLowerCase().split(/\s+/).filter(Boolean);
  return (/** @type {string} */ text) => {
    const plain = text.toLowerCase();
    return wanted.every((word) => plain.includes(word));
  };
}
