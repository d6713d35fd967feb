// Builds part of the page again, without taking away what the user has in hand.

import { setChildren } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @type {Map<Element, () => Child> | null} What waits for the pointer, which would otherwise lose its drag or click. */
let waiting = null;

addEventListener(
  "pointerdown",
  (event) => {
    // An open menu keeps its `pointerup` to itself.
    if (event.button === 0 && !(event.target instanceof HTMLSelectElement)) waiting ??= new Map();
  },
  true,
);
for (const end of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(end, () =>
    setTimeout(() => {
      const due = waiting;
      waiting = null;
      due?.forEach((build, container) => redraw(container, build));
    }),
  );
}

let isRedrawing = false;

/**
 * The focus, and text that is still being typed, pass to the new element with the same `data-key`.
 * @param {Element} container
 * @param {() => Child} build
 */
export function redraw(container, build) {
  if (waiting) return void waiting.set(container, build);
  const old = container.contains(document.activeElement) ? document.activeElement : null;
  const [top, left] = [container.scrollTop, container.scrollLeft];
  isRedrawing = true;
  try {
    setChildren(container, build());
  } finally {
    isRedrawing = false;
  }
  container.scrollTo(left, top);
  if (!old) return;
  const next = findByKey(container, old.getAttribute("data-key"));
  if (!next)
    return container
      .closest("section")
      ?.querySelector(/** @type {"button"} */ ("[data-key]"))
      ?.focus();
  next.focus({ preventScroll: true });
  if (old instanceof HTMLInputElement && next instanceof HTMLInputElement && old.type === "text") {
    if (old.value !== old.defaultValue) next.value = old.value;
    next.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
}

/**
 * @param {Element} container
 * @param {string | null} key
 * @returns {HTMLElement | null}
 */
export function findByKey(container, key) {
  return key === null ? null : container.querySelector(`[data-key="${CSS.escape(key)}"]`);
}

/**
 * Gives a function that redraws only when its data are not as they were.
 * @template T
 * @param {Element} container
 * @param {(data: T) => Child} build
 */
export function view(container, build) {
  let drawn = "";
  return (/** @type {T} */ data) => {
    const now = JSON.stringify([data]);
    if (now !== drawn) redraw(container, () => build(data));
    drawn = now;
  };
}

/**
 * Calls `enter` with text that was typed, on Enter or on leaving. Escape takes it back.
 * @param {HTMLInputElement} input
 * @param {(text: string) => unknown} enter
 */
export function onEntered(input, enter) {
  const finish = () => {
    if (isRedrawing || input.value === input.defaultValue) return;
    input.defaultValue = input.value;
    enter(input.value);
  };
  input.addEventListener("blur", finish);
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") finish();
    if (key === "Escape") input.value = input.defaultValue;
  });
  return input;
}
