// A worker that joins the engine's pool of threads.
import { help, initSync } from "./tidemark_web.js";

onmessage = ({ data }) => {
  initSync(data);
  postMessage("ready");
  help();
};
