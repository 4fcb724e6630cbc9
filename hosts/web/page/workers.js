// The workers that share the engine's memory: helpers, which are threads of a pool, and loaders, which run jobs.
import { decode } from "./codecs.js";
import { importBindings } from "./module.js";
import { finder } from "./sources.js";

export class Workers {
  #shared;
  /** @type {Worker[]} */
  #idleLoaders = [];

  /** @param {{ module: WebAssembly.Module, memory: WebAssembly.Memory }} shared */
  constructor(shared) {
    this.#shared = shared;
  }

  /** @param {URL} script @returns {Promise<Worker>} */
  #start(script) {
    return new Promise((resolve, reject) => {
      const worker = new Worker(script, { type: "module" });
      worker.onmessage = () => resolve(worker);
      worker.onerror = () => reject(new Error("a worker did not start"));
      worker.postMessage(this.#shared);
    });
  }

  /** @param {number} count */
  startHelpers(count) {
    return Promise.all(Array.from({ length: count }, () => this.#start(new URL("helper.js", import.meta.url))));
  }

  /** Has a loader ready for the next job, where the memory can be shared. */
  async startLoader() {
    if (crossOriginIsolated) this.#idleLoaders.push(await this.#start(new URL("loader.js", import.meta.url)));
  }

  /** A superseded job may still be waiting for a download, so a new one never queues behind it. Nor is a busy loader
   * terminated, since it may hold the allocator's lock.
   * @param {import("./messages.js").Job} job @param {() => void} onRead */
  async run(job, onRead) {
    if (!crossOriginIsolated) return (await importBindings()).run_job(job.id, finder(job.source), onRead, decode);
    const loader = this.#idleLoaders.pop() ?? (await this.#start(new URL("loader.js", import.meta.url)));
    await new Promise((resolve, reject) => {
      /** @param {MessageEvent<import("./messages.js").JobReport>} message */
      loader.onmessage = ({ data: report }) => {
        if (report === "read") onRead();
        else if (report === "done") resolve(undefined);
        else reject(new WebAssembly.RuntimeError("a load has trapped"));
      };
      loader.postMessage(job);
    });
    this.#idleLoaders.push(loader);
  }
}
