// A form for one table of the bank.

import { h } from "../lib/dom.js";
import { getIn, startsWith, withValue } from "../lib/json.js";
import { findByKey, redraw } from "../lib/redraw.js";
import { editEntry } from "../state/edits.js";
import { Field } from "./field.js";
import { tableRows } from "./rows.js";
import { alternatives, entrySchema } from "./schema.js";

/** @import { Json, Path } from "../lib/json.js" */
/** @import { Entry } from "../state/bank.js" */

export class Form {
  element = h("div", { class: "form" });
  /** @type {Set<string>} Fields that were asked for, and have no value yet. */
  opened = new Set();
  /** @type {{ id: string, message: string, typed?: string } | null} */
  refusal = null;
  /** @type {{ path: Path, value: Json } | null} Something new that the bank does not take until more of it is filled in. */
  #unfinished = null;
  /** @type {string | null} */
  #wantsFocus = null;

  /**
   * @param {() => Entry} current
   * @param {Path} path Of the table, inside the entry.
   * @param {{ pinned?: string[], hidden?: string[] }} keys Those that always have a row, and those that never do.
   */
  constructor(current, path, keys = {}) {
    this.current = current;
    this.path = path;
    this.keys = keys;
    this.draw();
  }

  get entry() {
    return this.current();
  }

  draw() {
    redraw(this.element, () => {
      const { kind, value } = this.entry;
      const shown = this.#unfinished ? withValue(value, this.#unfinished.path, this.#unfinished.value) : value;
      const top = new Field(this, [], alternatives(entrySchema(kind)), shown, null);
      const { rules, value: table } = this.path.reduce((field, key) => field.inner(key), top);
      queueMicrotask(() => {
        findByKey(this.element, this.#wantsFocus)?.focus();
        this.#wantsFocus = null;
      });
      return tableRows(new Field(this, this.path, rules, table ?? {}, null), this.keys);
    });
  }

  /** @param {Field} field */
  open(field) {
    this.opened.add((this.#wantsFocus = field.id));
    this.draw();
  }

  /**
   * @param {Field} field
   * @param {Json} value
   */
  add(field, value) {
    if (!this.#unfinished || !startsWith(field.path, this.#unfinished.path))
      this.#unfinished = { path: field.path, value };
    return this.change(field.path, value, {});
  }

  /**
   * @param {Path} path
   * @param {string} message
   * @param {string} [typed] Stays in the field, to be put right.
   */
  refuse(path, message, typed) {
    this.refusal = { id: JSON.stringify(path), message, typed };
    this.draw();
  }

  /**
   * @param {Path} path
   * @param {Json} value
   * @param {{ gesture?: string, typed?: string }} how
   */
  async change(path, value, { gesture, typed }) {
    const whole = this.#unfinished && startsWith(path, this.#unfinished.path) ? this.#unfinished : { path, value };
    whole.value = withValue(whole.value, path.slice(whole.path.length), value);
    if (value === null) this.opened.delete(JSON.stringify(path));
    const isNothing = whole.value === null && getIn(this.entry.value, whole.path) === undefined;
    const refusal = isNothing ? null : await editEntry(this.entry, whole.path, whole.value, gesture);
    // A key that is gone has no row to be refused in.
    if (refusal) return this.refuse(whole === this.#unfinished && value === null ? whole.path : path, refusal, typed);
    if (this.#unfinished && startsWith(this.#unfinished.path, whole.path)) this.#unfinished = null;
    this.refusal = null;
    this.draw();
  }
}
