// What the page and its workers say to each other. Times are milliseconds since 1970.
import type { Subject } from "./tidemark.js";

export interface Input {
  kind: "pointerdown" | "pointermove" | "pointerup" | "pointercancel" | "wheel" | "pinch" | "keydown" | "keyup";
  x?: number;
  y?: number;
  detail?: number;
  key?: string;
}

export type Message =
  | { type: "start"; threads: number; note: string; time?: number; budget?: number; memory?: number }
  /** A canvas keeps its first kind of context, so each backend gets a new one. `note` says why it is the CPU. */
  | { type: "backend"; canvas: OffscreenCanvas; gpu: boolean; note: string }
  | { type: "open"; id: number; subject: Subject }
  | { type: "size"; size: string }
  | { type: "view"; width: number; height: number; scale: number; isShown: boolean }
  | ({ type: "input"; time: number } & Input);

/** A subject whose first file is at hand. With neither `files` nor `download` it is an app. */
export interface Source {
  name: string;
  files?: Map<string, Blob>;
  download?: { url: string; blob?: Blob };
  /** Files that have been fetched ahead: each is a blob, the cause of a failure, or nothing if the server has none. */
  fetched?: Map<string, Blob | string | undefined>;
}

/** What the engine's worker sends a loader, and what it hears back. */
export type Job = { id: number; source: Source };
export type JobReport = "read" | "done" | "trapped";

export type Report =
  | { type: "label"; text: string }
  | { type: "backend"; isGpu: boolean }
  | { type: "gpu failed"; cause: string }
  /** `part` is from 0 to 1, or NaN if it is not known. */
  | { type: "progress"; text: string; part: number }
  | { type: "opened"; id: number; name: string; failure?: string }
  | { type: "notice"; text: string }
  | { type: "next backend" }
  | { type: "screenshot"; blob: Blob }
  | { type: "failure"; cause: string };
