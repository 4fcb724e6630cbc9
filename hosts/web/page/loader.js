// Runs loads, one at a time. In a worker of its own it holds up no frame.
import { decode } from "./codecs.js";
import { finder } from "./sources.js";

/** Gives the names of the files that the job asked for.
 * @param {typeof import("./tidemark_web.js")} bindings @param {import("./messages.js").Job} job @param {() => void} onRead */
export function runJob(bindings, { id, source }, onRead) {
  const find = finder(source);
  /** @type {Set<string>} */
  const asked = new Set();
  bindings.run_job(id, (/** @type {string} */ name) => (asked.add(name), find(name)), onRead, decode);
  return [...asked];
}

/** Makes this worker a loader. @param {typeof import("./tidemark_web.js")} bindings */
export function load(bindings) {
  /** @type {(report: import("./messages.js").JobReport) => void} */
  const tell = (report) => postMessage(report);
  onmessage = ({ data: job }) => {
    try {
      tell(runJob(bindings, job, () => tell("read")));
    } catch {
      tell("trapped");
    }
  };
}
