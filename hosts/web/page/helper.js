// A worker that joins the engine's pool of threads.
import { importBindings } from "./module.js";

onmessage = async ({ data }) => {
  const { help, initSync } = await importBindings();
  initSync(data);
  postMessage("ready");
  help();
};
