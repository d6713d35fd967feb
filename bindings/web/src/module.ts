// The border with the WebAssembly module. It runs in the worklet too, which can neither decode nor encode text.

export type Bytes = Uint8Array<ArrayBuffer>;

// In the order of `Output` in `../engine/src/page.rs`.
const OUTPUTS = [
  "failure",
  "json",
  "part",
  "file",
  "orders",
  "page",
  "connect",
  "reliable",
  "unreliable",
  "disconnect",
  "session",
  "held",
] as const;
export type Output = (typeof OUTPUTS)[number];

// In the order of `deliver` in `../engine/src/session.rs`.
export const ARRIVALS = ["connected", "reliable", "unreliable", "closed", "timed_out", "unreachable"] as const;

export interface Host {
  emit(kind: Output, bytes: Bytes, number: number): void;
  /** Gives an HTTP status, and the file or the cause of a failure. */
  fetch?(path: Bytes): [status: number, bytes: Bytes];
  random?(into: Uint8Array): boolean;
}

/** A call has failed. With `isFatal` the module must not be called again. */
export class Failure extends Error {
  constructor(
    readonly text: Bytes | string,
    readonly isFatal: boolean,
  ) {
    super("the module failed");
  }
}

export class Module {
  readonly #functions: Record<string, (...numbers: number[]) => number>;
  readonly memory: WebAssembly.Memory;
  #failure: Bytes | undefined;

  constructor(compiled: WebAssembly.Module, host: Host) {
    // Addresses above 2 GiB arrive as negative numbers.
    const view = (start: number, count: number): Bytes => new Uint8Array(this.memory.buffer, start >>> 0, count >>> 0);
    const page = {
      emit: (kind: number, number: number, start: number, count: number): void => {
        const output = OUTPUTS[kind] ?? "failure";
        if (output === "failure") this.#failure = view(start, count).slice();
        else host.emit(output, view(start, count).slice(), number);
      },
      fetch: (start: number, count: number): number => {
        const [status, bytes] = host.fetch?.(view(start, count).slice()) ?? [404, new Uint8Array()];
        this.#give(bytes);
        return status === 200 ? 0 : status === 404 ? 1 : 2;
      },
      random: (start: number, count: number): number => Number(host.random?.(view(start, count)) ?? false),
    };
    const { exports } = new WebAssembly.Instance(compiled, { page });
    this.memory = exports.memory as WebAssembly.Memory;
    this.#functions = exports as Record<string, (...numbers: number[]) => number>;
    this.call("report_panics");
  }

  #give(bytes: Uint8Array): void {
    const start = this.#functions.input?.(bytes.length);
    if (!start) throw new RangeError(`there is no memory left for ${bytes.length} bytes`);
    new Uint8Array(this.memory.buffer, start >>> 0).set(bytes);
  }

  call(name: string, input?: Uint8Array, a = 0, b = 0, c = 0, d = 0): number {
    let result, fatal;
    try {
      if (input) this.#give(input);
      result = this.#functions[name]?.(a, b, c, d);
    } catch (error) {
      fatal = String(error);
    }
    const failure = this.#failure ?? fatal;
    this.#failure = undefined;
    if (failure) throw new Failure(failure, fatal !== undefined);
    return (result ?? 0) >>> 0;
  }
}
