// Runs the engine's loads of levels of detail: the downloads here, and the decoding where the workers can.
import { Downloads } from "./downloads.js";
import { importBindings } from "./module.js";
import { nameOf } from "./sources.js";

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
  /** The last job that has been queued on this worker. @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {import("./tidemark_web.js").Host} host @param {import("./workers.js").Workers} workers
   * @param {number} threads @param {(error?: unknown) => void} onEnd */
  constructor(host, workers, threads, onEnd) {
    this.#host = host;
    this.#workers = workers;
    this.#atOnce = Math.min(Math.max(threads >> 1, AT_ONCE.least), AT_ONCE.most);
    this.#onEnd = onEnd;
  }

  /** Starts all that may start. @param {import("./messages.js").Source} source */
  start(source) {
    for (;;) {
      const id = this.#workers.nextId();
      const file = this.#host.start_part(id, this.#atOnce);
      if (file === undefined) return;
      this.#load(id, source, file).then(() => this.#onEnd(), this.#onEnd);
    }
  }

  /** A job that is no longer wanted is run all the same: it ends at once, and that frees it.
   * @param {number} id @param {import("./messages.js").Source} subject @param {string} file */
  async #load(id, subject, file) {
    const { is_cancelled } = await importBindings();
    const download = new AbortController();
    const check = setInterval(() => is_cancelled(id) && download.abort(), CHECK_MS);
    // A part's files go into a copy of the list, so that they are freed with its job.
    const source = subject.url ? { ...subject, files: new Map(subject.files) } : subject;
    const isRemote = source.url && file && file !== nameOf({ url: source.url });
    await new Downloads(source, download.signal).fetch(isRemote ? [file] : []).catch(() => {});
    clearInterval(check);
    const run = () => this.#workers.run({ id, source });
    if (crossOriginIsolated) return run();
    return (this.#queue = this.#queue.then(() => new Promise((resume) => setTimeout(resume, BREATH_MS))).then(run));
  }
}
