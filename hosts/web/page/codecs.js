// Draco, meshopt, KTX2 and OpenEXR. Their decoders are a module of their own, fetched when a file first needs one.
import { addresses } from "./module.js";
import { decode as decodeNow, initSync } from "./tidemark_codecs.js";

let isLoaded = false;

/** A job cannot wait for a promise, and a worker may block. */
function load() {
  const request = new XMLHttpRequest();
  request.open("GET", addresses.decoders, false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200)
    throw new Error(`it needs codecs/decoders.wasm, and the server answers ${request.status}`);
  initSync({ module: request.response });
  isLoaded = true;
}

/** @type {typeof decodeNow} */
export function decode(codec, parameters, input) {
  if (!isLoaded) load();
  return decodeNow(codec, parameters, input);
}
