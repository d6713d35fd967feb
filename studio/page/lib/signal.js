/** Tells its listeners that something has changed. */
export class Signal {
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {() => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  send() {
    for (const listener of this.#listeners) {
      try {
        listener();
      } catch (error) {
        // One broken view must not stop the others.
        reportError(error);
      }
    }
  }
}
