// The page's end of the line to a viewer's workers. Every request is settled, whatever becomes of them.
import { findAddresses, startWorker } from "./assets.js";

const MAX_THREADS = 64;
const NOT_STARTED =
  "Tidemark's worker did not start. Its files must be beside the script or in the folder `base`, and any " +
  "Content-Security-Policy must allow them";

/** How many threads draw, and why. @param {number | undefined} wanted */
function chooseThreads(wanted) {
  if (!crossOriginIsolated) return { threads: 1, note: "1 thread: the page is not cross-origin isolated" };
  const isAsked = wanted !== undefined && wanted >= 0;
  const threads = Math.min(Math.max(Math.floor(isAsked ? wanted : navigator.hardwareConcurrency), 1), MAX_THREADS);
  return {
    threads,
    note: `${threads} ${threads > 1 ? "threads" : "thread"}: ${isAsked ? "as asked" : "one for each core"}`,
  };
}

/** @typedef {import("./messages.js").Message} Message */
/** @typedef {import("./messages.js").Report} Report */

export class Link {
  /** @type {Worker | undefined} */
  #worker;
  #onReport;
  #ended = new AbortController();
  /** @type {Map<number, { resolve(report: Report): void, reject(error: Error): void }>} */
  #waiting = new Map();
  #requests = 0;

  /** @param {import("./tidemark.js").Options} options @param {(report: Report) => void} onReport */
  constructor({ base, threads, time, budget, memory, sameOrigin }, onReport) {
    this.#onReport = onReport;
    const fail = () => this.#hear({ type: "failure", cause: NOT_STARTED, isFatal: true });
    try {
      const start = { addresses: findAddresses(base), ...chooseThreads(threads), time, budget, memory, sameOrigin };
      this.#worker = startWorker(base, this.#ended.signal);
      this.#worker.onmessage = ({ data }) => this.#hear(data);
      this.#worker.onerror = fail;
      this.#worker.postMessage({ role: "director", ...start });
    } catch {
      queueMicrotask(fail);
    }
  }

  get hasEnded() {
    return this.#ended.signal.aborted;
  }

  /** @param {Report} report */
  #hear(report) {
    if (this.hasEnded) return;
    if (report.type === "failure" && report.isFatal) this.end(report.cause);
    if ("id" in report && report.type !== "progress") {
      this.#waiting.get(report.id)?.resolve(report);
      this.#waiting.delete(report.id);
    }
    this.#onReport(report);
  }

  /** @param {Message} message @param {Transferable[]} transfer */
  send(message, ...transfer) {
    this.#worker?.postMessage(message, transfer);
  }

  /** Gives the report that ends it. @param {(id: number) => Message} message @returns {Promise<Report>} */
  request(message) {
    return new Promise((resolve, reject) => {
      this.#ended.signal.throwIfAborted();
      const id = this.#requests++;
      this.send(message(id));
      this.#waiting.set(id, { resolve, reject });
    });
  }

  /** @param {import("./messages.js").Method} method @param {unknown} [argument] @returns {Promise<any>} */
  async call(method, argument) {
    const report = await this.request((id) => ({ type: "call", id, method, argument }));
    if (report.type !== "answer") return;
    if (report.cause !== undefined) throw new Error(report.cause);
    return report.value;
  }

  /** @param {string} cause */
  end(cause) {
    this.#ended.abort(new Error(cause));
    this.#worker?.terminate();
    this.#waiting.forEach(({ reject }) => reject(this.#ended.signal.reason));
    this.#waiting.clear();
  }
}
