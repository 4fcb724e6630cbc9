// What the page and its workers say to each other. Times are milliseconds since 1970.
import type { Settings, State, Subject } from "./tidemark.js";

export interface Input {
  kind: "pointerdown" | "pointermove" | "pointerup" | "pointercancel" | "wheel" | "pinch" | "keydown" | "keyup";
  x?: number;
  y?: number;
  detail?: number;
  key?: string;
}

/** Where the viewer's own files are. A bundler may have renamed them. */
export type Addresses = Record<"bindings" | "module" | "decoders" | "contacts" | "pebbles", string>;

export interface Limits {
  time?: number;
  budget?: number;
  memory?: number;
  sameOrigin?: boolean;
}

/** A worker's first message, which says what it is. */
export type Role = { addresses: Addresses } & (
  | ({ role: "director"; threads: number; note: string } & Limits)
  | { role: "helper" | "loader"; module: WebAssembly.Module; memory: WebAssembly.Memory }
);

export type Method = "setCamera" | "setUpAxis" | "setPaused" | "setTime" | "reset" | "pick" | "snapshot";

export type Message =
  /** A canvas keeps its first kind of context, so each backend gets a new one. `note` says why it is the CPU. */
  | { type: "backend"; canvas: OffscreenCanvas; gpu: Settings["gpu"]; note: string }
  | { type: "open"; id: number; subject: Subject }
  | { type: "call"; id: number; method: Method; argument: unknown }
  | { type: "size"; size: string }
  | { type: "label"; isShown: boolean }
  | { type: "view"; width: number; height: number; scale: number; isShown: boolean }
  | ({ type: "input"; time: number } & Input);

/** A subject's files. */
export interface Source {
  /** Of the file that names the others, or of an app. */
  name: string;
  /** Each is a blob, the cause of a failure, or nothing if the server has none. */
  files: Map<string, Blob | string | undefined>;
  /** The address of the first file, beside which others can be fetched. */
  url?: string;
}

/** What the director sends a loader, and what it hears back. A job that is done gives the names that it asked for. */
export type Job = { id: number; source: Source };
export type JobReport = "read" | "trapped" | string[];

export type Report =
  | { type: "ready"; keys: string }
  | { type: "label"; text: string }
  | { type: "backend"; isGpu: boolean }
  | { type: "gpu failed"; cause: string }
  /** `part` is from 0 to 1, or NaN if it is not known. */
  | { type: "progress"; id: number; text: string; part: number }
  | { type: "opened"; id: number; name: string }
  | { type: "refused"; id: number; name: string; cause: string }
  | { type: "overtaken"; id: number }
  | { type: "answer"; id: number; value?: unknown; cause?: string }
  | { type: "state"; state: State }
  | { type: "shown" }
  | { type: "notice"; text: string }
  | { type: "next backend" }
  | { type: "screenshot" }
  /** After a fatal one the workers answer nothing more. */
  | { type: "failure"; cause: string; isFatal: boolean };
