// Runs the engine's loads of levels of detail: the downloads here, and the decoding where the workers can.
import { importBindings } from "./module.js";
import { fetchAhead } from "./sources.js";

/** The subjects' loads count up from 0. */
const FIRST_ID = 2 ** 30;
/** Loads at once. Each waits for the network for part of its time, so even one core keeps a few busy. */
const AT_ONCE = { least: 3, most: 6 };
/** How often a download asks whether it is still wanted. */
const CHECK_MS = 250;
/** Without shared memory a job stops the frames, so they get this long between jobs. */
const BREATH_MS = 150;

export class Parts {
  #host;
  #workers;
  #atOnce;
  #onEnd;
  #nextId = FIRST_ID;
  /** The last job that has been queued on this worker. */
  #queue = Promise.resolve();
  /** Where the files of the subject on show are. @type {import("./messages.js").Source | undefined} */
  source;

  /** @param {import("./tidemark_web.js").Host} host @param {import("./workers.js").Workers} workers
   * @param {number} threads @param {(error?: unknown) => void} onEnd */
  constructor(host, workers, threads, onEnd) {
    this.#host = host;
    this.#workers = workers;
    this.#atOnce = Math.min(Math.max(threads >> 1, AT_ONCE.least), AT_ONCE.most);
    this.#onEnd = onEnd;
  }

  /** Starts all that may start. */
  start() {
    while (this.source) {
      const file = this.#host.start_part(this.#nextId, this.#atOnce);
      if (file === undefined) return;
      this.#load(this.#nextId++, this.source, file).then(() => this.#onEnd(), this.#onEnd);
    }
  }

  /** A job that is no longer wanted is run all the same: it ends at once, and that frees it.
   * @param {number} id @param {import("./messages.js").Source} subject @param {string} file */
  async #load(id, subject, file) {
    const { is_cancelled } = await importBindings();
    const download = new AbortController();
    const check = setInterval(() => is_cancelled(id) && download.abort(), CHECK_MS);
    const source = await fetchAhead(subject, file, download.signal).finally(() => clearInterval(check));
    const run = () => this.#workers.run({ id, source }, () => {});
    if (crossOriginIsolated) return run();
    return (this.#queue = this.#queue.then(() => new Promise((resume) => setTimeout(resume, BREATH_MS))).then(run));
  }
}
