// The build of the engine that suits this browser.

/** A module whose one function, from a vector to a vector, is `i32x4.relaxed_trunc_f32x4_s`. */
const RELAXED = "\0asm\x01\0\0\0\x01\x06\x01\x60\x01\x7b\x01\x7b\x03\x02\x01\0\x0a\x09\x01\x07\0\x20\0\xfd\x81\x02\x0b";
const isRelaxed = WebAssembly.validate(Uint8Array.from(RELAXED, (character) => character.charCodeAt(0)));
const name = isRelaxed ? "tidemark_web_relaxed" : "tidemark_web";

export const moduleUrl = new URL(`${name}_bg.wasm`, import.meta.url);

/** It is not imported at the top, or a worker could miss its first messages.
 * @returns {Promise<typeof import("./tidemark_web.js")>} */
export const importBindings = () => import(`./${name}.js`);
