// A worker's way to the engine's module, and to the page.

/** The worker's first message fills it in. */
export const addresses = /** @type {import("./messages.js").Addresses} */ ({});

/** @returns {Promise<typeof import("./tidemark_web.js")>} */
export const importBindings = () => import(/* @vite-ignore */ /* webpackIgnore: true */ addresses.bindings);

/** @param {string} address */
export async function fetchModule(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} is needed, and the server answers ${response.status}`);
  return response.arrayBuffer();
}

/** @type {(report: import("./messages.js").Report) => void} */
export const tell = (report) => postMessage(report);
export const now = () => performance.timeOrigin + performance.now();
/** @param {unknown} error */
export const causeOf = (error) => (error instanceof Error ? error.message : String(error));
/** After a trap the module cannot be entered again. @param {unknown} error */
export const isTrap = (error) => error instanceof WebAssembly.RuntimeError;
