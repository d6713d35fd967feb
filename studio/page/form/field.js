import { getIn } from "../lib/json.js";
import { alternatives, innerSchema, ruleFor } from "./schema.js";
import { labelOf, unitOf } from "./units.js";

/** @import { Json, Path } from "../lib/json.js" */
/** @import { Form } from "./form.js" */
/** @import { Rule } from "./schema.js" */

/** One place in an entry, with its value and what the schema allows there. */
export class Field {
  /**
   * @param {Form} form
   * @param {Path} path Inside the entry.
   * @param {Rule[]} rules
   * @param {Json} value
   * @param {Field | null} parent
   */
  constructor(form, path, rules, value, parent) {
    this.form = form;
    this.path = path;
    this.rules = rules;
    this.value = value;
    this.parent = parent;
    /** @type {Rule} */
    this.rule = ruleFor(rules, value);
    this.id = JSON.stringify(path);
    const last = path.at(-1) ?? "";
    /** The schema names it, and not the user. */
    this.isNamed = Boolean(parent && Object.hasOwn(parent.rule.properties, last));
    const isEffectKey = Boolean(parent?.rule.names.includes("EffectCurve"));
    this.key = this.isNamed || isEffectKey ? String(last) : "";
    /** @type {string} The nearest key of the schema's: that of the list or the table of names which it is in. */
    this.unitKey = this.key || (parent?.unitKey ?? "");
    /** @type {string} */
    this.unit = (this.key ? "" : parent?.unit) || unitOf(this.key, this.rule);
    this.label = typeof last === "number" ? String(last + 1) : this.key ? labelOf(this.key) : last;
    /** @type {string} Unique in its form, for those who cannot see where it stands. */
    this.fullLabel = parent?.parent ? `${parent.fullLabel} ${this.label}` : this.label;
  }

  /** @param {string | number} key */
  inner(key) {
    return new Field(
      this.form,
      [...this.path, key],
      alternatives(innerSchema(this.rule, key)),
      getIn(this.value, [key]),
      this,
    );
  }

  /**
   * The same place, were it to hold something else.
   * @param {Rule} rule
   * @param {Json} value
   */
  as(rule, value) {
    return new Field(this.form, this.path, [rule], value, this.parent);
  }

  /**
   * @param {Json} value `null` removes it.
   * @param {{ gesture?: string, typed?: string }} how
   */
  set(value, how = {}) {
    return this.form.change(this.path, value, how);
  }

  /** What every control of it carries. */
  attributes(suffix = "") {
    const isRefused = this.form.refusal?.id === this.id;
    return {
      "data-key": this.id + suffix,
      "aria-label": `${this.fullLabel} ${suffix}`.trim(),
      "aria-invalid": isRefused,
    };
  }
}
