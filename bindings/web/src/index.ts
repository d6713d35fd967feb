export type * from "./calls.js";
export { Engine, type EngineOptions } from "./engine.js";
export { type Incoming, Mailbox, type Outgoing } from "./mailbox.js";
export type * from "./types.js";
