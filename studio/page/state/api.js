/** @import { Json } from "../lib/json.js" */
/** @import { Problem } from "./types.js" */

/** The server has answered, and the answer is no. */
export class Refusal extends Error {}

/**
 * @param {string} kind
 * @param {object} details
 * @param {AbortSignal} [signal]
 */
export async function request(kind, details, signal) {
  const response = await fetch("api", { method: "POST", body: JSON.stringify({ [kind]: details }), signal });
  if (response.ok) return response;
  if (response.status !== 400) throw new Error(await response.text());
  /** @type {{ error: string, problems: Problem[] }} */
  const { error, problems } = await response.json();
  const causes = problems
    .slice(0, 3)
    .map(({ message, suggestion }) => (suggestion ? `${message}: ${suggestion}` : message));
  throw new Refusal(causes.join("\n") || error);
}

/**
 * @param {string} kind
 * @param {AbortSignal} [signal]
 * @returns {Promise<Json>}
 */
export async function ask(kind, details = {}, signal = undefined) {
  return (await request(kind, details, signal)).json();
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Refusal ? error.message : "the studio is not connected";
}
