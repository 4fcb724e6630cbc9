// The worker that draws and directs loads, so that the page's own thread never has to.
import { Frames } from "./frames.js";
import { causeOf, addresses, fetchModule, importBindings, isTrap, now, tell } from "./module.js";
import { Parts } from "./parts.js";
import { finder } from "./sources.js";
import { Subjects } from "./subjects.js";
import { Workers } from "./workers.js";

/** @typedef {import("./messages.js").Message} Message */

/** In pages of 64 KiB. Shared memory reserves its maximum, which a phone may refuse. */
const MEMORY = { initial: 256, maximums: [65536, 16384, 4096] };
/** A PNG's signature and header, after which text may come. */
const PNG_HEADER_BYTES = 33;

/** @type {import("./tidemark_web.js").Host} */
let host;
/** @type {Frames} */
let frames;
/** @type {Subjects} */
let subjects;
let threadsNote = "";

function reserveMemory() {
  for (const maximum of MEMORY.maximums) {
    try {
      return new WebAssembly.Memory({ initial: MEMORY.initial, maximum, shared: true });
    } catch {
      continue;
    }
  }
  throw new Error("this browser gives WebAssembly no shared memory");
}

/** @param {Extract<import("./messages.js").Role, { role: "director" }>} start */
async function boot(start) {
  const memory = reserveMemory();
  const [bytes, { default: init, Host }] = await Promise.all([fetchModule(addresses.module), importBindings()]);
  const module = await WebAssembly.compile(bytes);
  await init({ module_or_path: module, memory });
  host = new Host(start.threads);
  threadsNote = start.note;
  const workers = new Workers({ module, memory });
  const parts = new Parts(host, workers, start.threads, (error) => (error ? fail(error) : frames.schedule()));
  frames = new Frames(host, () => subjects.source && parts.start(subjects.source), recover);
  subjects = new Subjects(host, workers, frames, start, fail);
  await Promise.all([workers.startHelpers(start.threads - 1), workers.startLoader()]);
  tell({ type: "ready", keys: host.keys() });
}

/** @param {unknown} error */
function fail(error, isFatal = isTrap(error)) {
  if (isFatal) onmessage = null;
  const cause = isTrap(error) ? "Tidemark has stopped, most likely for want of memory. Load the page again." : error;
  tell({ type: "failure", cause: causeOf(cause), isFatal });
}

/** Does what the supervisor has decided about a backend's failure. @param {unknown} error */
function recover(error) {
  if (error instanceof Error && error.name === "FallBack") return tell({ type: "gpu failed", cause: error.message });
  frames.halt(causeOf(error));
  fail(error);
}

/** @param {boolean} takesSoftware */
async function checkAdapter(takesSoftware) {
  if (!("gpu" in navigator)) throw new Error("this browser has no WebGPU here");
  if (takesSoftware) return;
  const info = (await navigator.gpu.requestAdapter({ powerPreference: "high-performance" }))?.info;
  if (info?.isFallbackAdapter || info?.architecture === "swiftshader")
    throw new Error("its adapter is software, and the CPU backend is faster");
}

/** @param {Extract<Message, { type: "backend" }>} message */
async function changeBackend({ canvas, gpu, note }) {
  frames.setOutput(undefined);
  const isGpu = gpu !== false;
  try {
    if (isGpu) await checkAdapter(gpu === true);
    const { Gpu } = await importBindings();
    host.set_backend(isGpu ? await Gpu.open(canvas) : undefined);
  } catch (error) {
    return recover(host.open_failed(isGpu, causeOf(error)));
  }
  frames.setOutput({ canvas, context: isGpu ? null : canvas.getContext("2d", { alpha: false }) });
  host.explain(isGpu ? "" : `${threadsNote}\n${note}`.trim());
  tell({ type: "backend", isGpu });
}

/** The picture is worth more than its scene, so a failure here is only a message. */
function sceneChunks() {
  try {
    return subjects.source ? [host.scene_chunks(finder(subjects.source)).slice()] : [];
  } catch (error) {
    if (isTrap(error)) throw error;
    host.say(`the picture will not carry its scene: ${causeOf(error)}`);
    return [];
  }
}

/** @type {Record<import("./messages.js").Method, (argument: any) => unknown>} */
const METHODS = {
  setCamera: (camera) => subjects.setCamera(camera),
  setUpAxis: (axis) => host.set_up_axis(String(axis)),
  setPaused: (isPaused) => host.set_paused(Boolean(isPaused)),
  setTime: (seconds) => host.seek(Subjects.checkedTime(seconds) * 1000),
  reset: () => host.reset_view(),
  pick({ x, y }) {
    const hit = host.pick(x, y);
    return hit && { point: hit.slice(0, 3), depth: hit[3], name: hit[4] };
  },
  snapshot: () =>
    frames.afterRefinedFrame(async (canvas) => {
      const [chunks, png] = [sceneChunks(), await canvas.convertToBlob()];
      return new Blob([png.slice(0, PNG_HEADER_BYTES), ...chunks, png.slice(PNG_HEADER_BYTES)], { type: png.type });
    }),
};

/** @param {Extract<Message, { type: "call" }>} message */
async function call({ id, method, argument }) {
  await subjects.opening;
  try {
    if (!subjects.source) throw new Error("nothing is open");
    frames.wake();
    const value = await METHODS[method](argument);
    frames.tellState();
    tell({ type: "answer", id, value });
  } catch (error) {
    if (isTrap(error)) fail(error);
    else tell({ type: "answer", id, cause: causeOf(error) });
  }
}

/** @param {Message} message */
async function handle(message) {
  if (message.type !== "input") frames.wake();
  switch (message.type) {
    case "backend":
      return changeBackend(message);
    case "open":
      return subjects.open(message.id, message.subject);
    case "call":
      return void call(message);
    case "size":
      try {
        return host.fix_size(message.size || undefined);
      } catch (error) {
        return tell({ type: "notice", text: `size: ${causeOf(error)}` });
      }
    case "label":
      return host.show_figures(message.isShown);
    case "view":
      if (message.isShown && !frames.isShown) host.wake(now());
      frames.isShown = message.isShown;
      return message.width * message.height > 0 && host.resize(message.width, message.height, message.scale);
    case "input": {
      const { kind, x = 0, y = 0, detail = 0, key = "", time } = message;
      const request = host.event(kind, x, y, detail, key, time);
      frames.schedule();
      return request && tell({ type: request === "backend" ? "next backend" : "screenshot" });
    }
  }
}

/** Makes this worker the director. Messages are handled one after another, and none after a fatal failure.
 * @param {Parameters<typeof boot>[0]} start */
export function direct(start) {
  /** @type {Promise<unknown>} */
  let handled = boot(start).catch((error) => fail(`Tidemark did not start: ${causeOf(error)}`, true));
  onmessage = ({ data }) => {
    handled = handled.then(() => onmessage && handle(data)).catch(fail);
  };
}
