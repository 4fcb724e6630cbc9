// Finds the viewer's own files, and starts its first worker.

/** A module whose one function, from a vector to a vector, is `i32x4.relaxed_trunc_f32x4_s`. */
const RELAXED = "\0asm\x01\0\0\0\x01\x06\x01\x60\x01\x7b\x01\x7b\x03\x02\x01\0\x0a\x09\x01\x07\0\x20\0\xfd\x81\x02\x0b";

/** A bundler finds a file only where its name is spelt out in this form. @type {Record<string, () => URL>} */
const BESIDE_MODULE = {
  "tidemark_web.js": () => new URL("./tidemark_web.js", import.meta.url),
  "tidemark_web_bg.wasm": () => new URL("./tidemark_web_bg.wasm", import.meta.url),
  "tidemark_web_relaxed.js": () => new URL("./tidemark_web_relaxed.js", import.meta.url),
  "tidemark_web_relaxed_bg.wasm": () => new URL("./tidemark_web_relaxed_bg.wasm", import.meta.url),
  "codecs/decoders.wasm": () => new URL("./codecs/decoders.wasm", import.meta.url),
  "codecs/contacts.wasm": () => new URL("./codecs/contacts.wasm", import.meta.url),
  "pebbles.jpg": () => new URL("./pebbles.jpg", import.meta.url),
};

/** @param {string} base */
const folderAt = (base) => new URL(base.replace(/\/?$/, "/"), document.baseURI);

/** With the build of the engine that suits this browser.
 * @param {string | undefined} base @returns {import("./messages.js").Addresses} */
export function findAddresses(base) {
  const isRelaxed = WebAssembly.validate(Uint8Array.from(RELAXED, (character) => character.charCodeAt(0)));
  const build = isRelaxed ? "tidemark_web_relaxed" : "tidemark_web";
  /** @param {string} name */
  const find = (name) => (base ? new URL(name, folderAt(base)) : BESIDE_MODULE[name]()).href;
  return {
    bindings: find(`${build}.js`),
    module: find(`${build}_bg.wasm`),
    decoders: find("codecs/decoders.wasm"),
    contacts: find("codecs/contacts.wasm"),
    pebbles: find("pebbles.jpg"),
  };
}

/** @param {string | undefined} base @param {AbortSignal} ended */
export function startWorker(base, ended) {
  const ownAddress = import.meta.url;
  const script = new URL("engine.js", base ? folderAt(base) : ownAddress);
  if (script.origin === location.origin) {
    if (base) return new Worker(script, { type: "module" });
    return new Worker(new URL("./engine.js", import.meta.url), { type: "module" });
  }
  // A worker's own script must be on the page's origin, but it may import one that is not.
  const stub = URL.createObjectURL(new Blob([`import ${JSON.stringify(script)};`], { type: "text/javascript" }));
  ended.addEventListener("abort", () => URL.revokeObjectURL(stub));
  return new Worker(stub, { type: "module" });
}
