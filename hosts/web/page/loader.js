// A worker that runs loads, one at a time. It may block on a file, which the engine's worker must not.
import { decode } from "./codecs.js";
import { importBindings } from "./module.js";
import { finder } from "./sources.js";

/** @type {(report: import("./messages.js").JobReport) => void} */
const tell = (report) => postMessage(report);

onmessage = async ({ data }) => {
  const { initSync, run_job } = await importBindings();
  initSync(data);
  /** @param {MessageEvent<import("./messages.js").Job>} message */
  onmessage = ({ data: { id, source } }) => {
    try {
      run_job(id, finder(source), () => tell("read"), decode);
      tell("done");
    } catch {
      tell("trapped");
    }
  };
  postMessage("ready");
};
