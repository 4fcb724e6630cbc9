// The workers that share the engine's memory: helpers, which are threads of a pool, and loaders, which run jobs.
import { runJob } from "./loader.js";
import { addresses, importBindings } from "./module.js";

export class Workers {
  #shared;
  /** @type {Worker[]} */
  #idleLoaders = [];
  #jobs = 0;

  /** @param {{ module: WebAssembly.Module, memory: WebAssembly.Memory }} shared */
  constructor(shared) {
    this.#shared = shared;
  }

  /** @param {"helper" | "loader"} role @returns {Promise<Worker>} */
  #start(role) {
    return new Promise((resolve, reject) => {
      const worker = new Worker(location.href, { type: "module" });
      worker.onmessage = () => resolve(worker);
      worker.onerror = () => reject(new Error("a worker did not start"));
      worker.postMessage({ role, addresses, ...this.#shared });
    });
  }

  /** @param {number} count */
  startHelpers(count) {
    return Promise.all(Array.from({ length: count }, () => this.#start("helper")));
  }

  /** Has a loader ready for the next job, where the memory can be shared. */
  async startLoader() {
    if (crossOriginIsolated) this.#idleLoaders.push(await this.#start("loader"));
  }

  /** A number that no other job has. */
  nextId() {
    return this.#jobs++ >>> 0;
  }

  /** Gives the names of the files that the job asked for. A new job never queues behind a superseded one. Nor is a busy
   * loader terminated, since it may hold the allocator's lock.
   * @param {import("./messages.js").Job} job @param {() => void} onRead @returns {Promise<string[]>} */
  async run(job, onRead = () => {}) {
    if (!crossOriginIsolated) return runJob(await importBindings(), job, onRead);
    const loader = this.#idleLoaders.pop() ?? (await this.#start("loader"));
    return new Promise((resolve, reject) => {
      /** @param {MessageEvent<import("./messages.js").JobReport>} message */
      loader.onmessage = ({ data: report }) => {
        if (report === "read") return onRead();
        if (report === "trapped") return reject(new WebAssembly.RuntimeError("a load has trapped"));
        this.#idleLoaders.push(loader);
        resolve(report);
      };
      loader.postMessage(job);
    });
  }
}
