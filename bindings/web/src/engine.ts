import { Banks, startWorker, tell } from "./banks.js";
import { Calls, type Capacities, type HostOptions, type JoinOptions, type PostOptions } from "./calls.js";
import { Connection } from "./connection.js";
import { download } from "./download.js";
import { forEngine } from "./keys.js";
import type { Mailbox } from "./mailbox.js";
import type { WorkletOptions } from "./messages.js";
import { Output } from "./output.js";
import type { Bank, Emitter, Notice, Play } from "./types.js";

export interface EngineOptions {
  /** The URL of a pack or a bank file, or several. */
  bank?: string | URL | readonly (string | URL)[];
  /** One of the bank's `languages`, in place of the first. */
  language?: string;
  /** By default the engine makes its own, and closes it. */
  context?: BaseAudioContext;
  /** Where the sound goes; by default the context's speakers. With null it is for the game to connect `node`. */
  destination?: AudioNode | null;
  /** 1, 2, 4, 6 or 8, in WAV order; 2 by default. */
  channels?: number;
  /** Mixes its two channels for headphones. */
  binaural?: boolean;
  /** Decides every random draw. By default it differs from run to run. */
  seed?: number;
  capacities?: Capacities;
}

interface Events {
  notice: Notice;
  /** A call that returns no promise has failed, or the engine has. With no listener it is reported as uncaught. */
  error: Error;
}

/** Milliseconds in which a closed engine's last words reach its server. */
const LAST_WORDS = 250;

/** A sound engine, on the browser's audio thread. */
export class Engine extends Calls {
  readonly #connection: Connection;
  readonly #streamer = startWorker();
  readonly #network = startWorker();
  readonly #banks: Banks;
  readonly #output: Output | undefined;
  readonly #ownsContext: boolean;
  readonly #listeners = { notice: new Set<(notice: Notice) => void>(), error: new Set<(error: Error) => void>() };
  #names = 0;
  #closing: Promise<void> | undefined;

  /** Makes an engine and loads its bank. It need not wait for a click: until the first, it keeps time in silence. */
  static async start(options: EngineOptions = {}): Promise<Engine> {
    if (!isSecureContext) throw new Error("a page that plays through a worklet must come over HTTPS, or from localhost");
    const { channels = 2, binaural = false, seed = Math.floor(Math.random() * 2 ** 53), capacities = {} } = options;
    const urls = [new URL("./player.wasm", import.meta.url), new URL("./loader.wasm", import.meta.url)] as const;
    const [compiled, loader] = await Promise.all([download(urls[0].href), download(urls[1].href)]);
    const context = options.context ?? new AudioContext();
    let engine: Engine | undefined;
    try {
      await context.audioWorklet.addModule(new URL("./worklet.js", import.meta.url));
      const settings = JSON.stringify(forEngine({ rateHz: context.sampleRate, channels, binaural, seed, capacities }));
      const processorOptions: WorkletOptions = { compiled, settings: new TextEncoder().encode(settings), channels };
      const node = new AudioWorkletNode(context, "cuewire", { numberOfInputs: 0, outputChannelCount: [channels], processorOptions });
      engine = new Engine(node, loader, options);
      await engine.#connection.started;
      if (options.bank) await engine.#banks.change(() => ({ files: [options.bank].flat().map(String) }));
      if (options.destination !== null) node.connect(options.destination ?? context.destination);
      return engine;
    } catch (error) {
      await (engine ?? (options.context ? undefined : (context as AudioContext)))?.close();
      throw error;
    }
  }

  private constructor(
    /** The engine's sound, for the game's own Web Audio graph. */
    readonly node: AudioWorkletNode,
    compiled: WebAssembly.Module,
    options: EngineOptions,
  ) {
    super();
    const connection = (this.#connection = new Connection(node.port));
    const [pages, ticks] = [new MessageChannel(), new MessageChannel()];
    connection.send({ type: "workers", streamer: pages.port1, ticks: ticks.port1 }, [pages.port1, ticks.port1]);
    tell(this.#streamer, { type: "stream", compiled, port: pages.port2 }, pages.port2);
    tell(this.#network, { type: "tick", port: ticks.port2 }, ticks.port2);
    node.onprocessorerror = () => connection.end(new Error("the worklet has failed"));
    void connection.started.then(
      () => {
        connection.onNotice = (notice) => this.#dispatch(this.#listeners.notice, notice);
        connection.onError = (error) => this.#dispatch(this.#listeners.error.size ? this.#listeners.error : [reportError], error);
      },
      () => {},
    );
    this.#banks = new Banks(compiled, connection, this.#streamer, options.language);
    this.#ownsContext = !options.context;
    const { context } = node;
    if (!(context instanceof AudioContext)) return;
    this.#output = new Output(context, this.#ownsContext, (message) => connection.send(message));
    context.addEventListener("statechange", () => context.state === "closed" && void this.close());
    if (this.#ownsContext && (options.channels ?? 2) > 2) {
      context.destination.channelCount = Math.min(options.channels ?? 2, context.destination.maxChannelCount);
    }
  }

  #dispatch<T>(listeners: Iterable<(event: T) => void>, event: T): void {
    for (const listener of listeners) {
      try {
        listener(event);
      } catch (error) {
        reportError(error);
      }
    }
  }

  /** @internal */
  protected call(verb: string, keys: object): void {
    this.#connection.call(verb, keys);
  }

  /** @internal */
  protected async ask<T>(verb: string, keys: object, part?: string): Promise<T> {
    const answer = (await this.#connection.ask(verb, keys)) as Record<string, unknown>;
    return (part ? answer[part] : answer) as T;
  }

  /** @internal */
  protected begin(verb: string, keys: object): Play {
    const name = `play ${++this.#names}`;
    this.call(verb, { ...keys, name });
    return name;
  }

  /** Calls `listener` with each later notice or error, until the function that this returns is called. */
  on<Type extends keyof Events>(type: Type, listener: (event: Events[Type]) => void): () => void {
    if (!Object.hasOwn(this.#listeners, type)) throw new TypeError(`an engine tells of "notice" and "error", not "${type}"`);
    const listeners = this.#listeners[type] as Set<typeof listener>;
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  /** Plays an event as a networked loop, which the server keeps for joiners until it is stopped. */
  postLoop(event: string, options: PostOptions = {}): Play {
    return this.post(event, { ...options, lasting: true });
  }

  /** An emitter that only this machine knows. */
  newEmitter(): Emitter {
    return `emitter ${++this.#names}`;
  }

  /** The bank that posts use now. */
  get bank(): Bank {
    return this.#banks.current;
  }

  /** Adds a pack or a bank file, while the sound plays on. Changes of bank happen in the order of their calls. */
  loadBank(url: string | URL): Promise<Bank> {
    return this.#banks.change(({ files }) => ({ files: [...new Set([...files, String(url)])] }));
  }

  /** Removes one, named as it was loaded. Its running plays go on. */
  unloadBank(url: string | URL): Promise<Bank> {
    return this.#banks.change(({ files }) => {
      if (!files.includes(String(url))) throw new Error(`${String(url)} is not loaded`);
      return { files: files.filter((file) => file !== String(url)) };
    });
  }

  /** Fetches the bank's files again, as far as the browser's cache lets it. */
  reloadBanks(): Promise<Bank> {
    return this.#banks.change(() => ({}));
  }

  /** Loads the sounds of one of the bank's `languages`, for later posts. */
  setLanguage(language: string): Promise<Bank> {
    return this.#banks.change(() => {
      if (!this.bank.languages.includes(language)) throw new Error(`the bank has no language \`${language}\``);
      return { language };
    });
  }

  /**
   * Starts to join a session, at a relay's `ws:` or `wss:` URL or over the game's own netcode. A `joined` notice
   * follows, or within 5 seconds one that says why not. Until then, posts are local.
   */
  async join(server: string | URL | Mailbox, options: JoinOptions = {}): Promise<void> {
    const link = typeof server === "string" || server instanceof URL ? this.#connect(String(server)) : server.takeLink();
    await this.#connection.ask("join", { ...options, join: "" }, link);
  }

  #connect(url: string): MessagePort {
    if (!/^wss?:\/\/[^#]+$/.test(url) || !URL.canParse(url)) throw new Error(`\`${url}\` is not a ws:// or wss:// URL`);
    const { port1, port2 } = new MessageChannel();
    tell(this.#network, { type: "connect", url, port: port1 }, port1);
    return port2;
  }

  /** Becomes the server of a new session, over the game's own netcode. */
  async host(mailbox: Mailbox, options: HostOptions = {}): Promise<void> {
    await this.#connection.ask("host", { ...options, host: "" }, mailbox.takeLink());
  }

  /** Suspends the context. The engine keeps time in silence, and stays in its session. */
  async suspendOutput(): Promise<void> {
    await this.#output?.want(false);
  }

  /** Resumes it, once the browser allows that. */
  async resumeOutput(): Promise<void> {
    await this.#output?.want(true);
  }

  /** Leaves any session, and frees the engine. Later calls throw. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const { context } = this.node;
    this.node.disconnect();
    this.#output?.close();
    await this.#connection.close(context.state !== "closed");
    this.#streamer.terminate();
    setTimeout(() => this.#network.terminate(), LAST_WORDS);
    if (this.#ownsContext && context.state !== "closed") await (context as AudioContext).close();
  }
}
