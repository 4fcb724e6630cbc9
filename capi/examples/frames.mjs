// Draws with the WebAssembly module, and writes the last frame as raw RGBA.
//
//     node frames.mjs tidemark.wasm water 320 180 60 last.rgba [SCAN]
import { readFile, writeFile } from "node:fs/promises";

const [module, name, ...rest] = process.argv.slice(2);
const [width, height, frames] = rest.map(Number);
const [output, scan] = rest.slice(3);

const { exports } = (await WebAssembly.instantiate(await readFile(module), {})).instance;
const tm = /** @type {Record<string, (...numbers: number[]) => number>} */ (exports);
// Any call may grow the memory, which ends the views of it.
const memory = () => /** @type {WebAssembly.Memory} */ (exports.memory).buffer;

/** Copies bytes into the module, for `tm_free` to release. @param {ArrayBufferView} view */
function put(view) {
  const address = tm.tm_alloc(view.byteLength) >>> 0;
  if (!address) throw new Error("the module has no room");
  new Uint8Array(memory()).set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), address);
  return address;
}

/** @param {number} address */
function text(address) {
  const bytes = new Uint8Array(memory(), address >>> 0);
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

// A tm_desc is nine words here: size, revision, app, file, adapter, backend, width, height and threads.
const appName = put(new TextEncoder().encode(`${name}\0`));
const desc = put(Uint32Array.of(36, 1, appName, 0, 0, 0, width, height, 0));
const [handle, error] = [put(new Uint32Array(1)), put(new Uint8Array(256))];
if (tm.tm_create_from(desc, handle, error, 256)) throw new Error(text(error));
const [app] = new Uint32Array(memory(), handle, 1);
[appName, desc, handle, error].forEach((room) => tm.tm_free(room));

if (scan) {
  const bytes = await readFile(scan);
  const room = put(bytes);
  if (tm.tm_asset(app, room, bytes.length)) throw new Error(text(tm.tm_error(app)));
  tm.tm_free(room);
}

let pixels = tm.tm_frame(app);
const start = performance.now();
for (let frame = 0; frame < frames; frame++) {
  tm.tm_step(app, 16667);
  pixels = tm.tm_frame(app);
}
console.log(`${((performance.now() - start) / Math.max(frames, 1)).toFixed(2)} ms a frame`);
await writeFile(output, new Uint8Array(memory(), pixels >>> 0, 4 * width * height));
tm.tm_destroy(app);
