// The worker that draws, and directs loads, so that the page's own thread never has to.
import { camerasOf, isOnlyCameras, locateCameras } from "./cameras.js";
import { loadContacts } from "./contacts.js";
import { importBindings, moduleUrl } from "./module.js";
import { Parts } from "./parts.js";
import { locate, nameOf } from "./sources.js";
import { Workers } from "./workers.js";

/** @typedef {import("./messages.js").Message} Message */

/** In pages of 64 KiB. Shared memory reserves its maximum, which a phone may refuse. */
const MEMORY = { initial: 256, maximums: [65536, 16384, 4096] };
/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31;

/** @type {(report: import("./messages.js").Report) => void} */
const tell = (report) => postMessage(report);
const now = () => performance.timeOrigin + performance.now();
/** @param {unknown} error */
const causeOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {import("./tidemark_web.js").Host} */
let host;
/** @type {Workers} */
let workers;
/** @type {Parts} */
let parts;
/** @type {Extract<Message, { type: "start" }>} */
let start;
/** The CPU's canvas has a context here, and the GPU's has it in Rust. Nothing is drawn while there is neither.
 * @type {{ canvas: OffscreenCanvas, context: OffscreenCanvasRenderingContext2D | null } | undefined} */
let output;
let image = new ImageData(1, 1);
let [isShown, isScheduled, label, newestLoad] = [false, false, "", 0];
let savesNextFrame = false;
let pauseTimer = 0;
let hasSubject = false;
/** The end of the last subject's load. */
let opening = Promise.resolve();
/** Until there is a subject to draw, loads borrow the frames' helpers. Most viewers never need more.
 * @type {Promise<unknown> | undefined} */
let loadPool;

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

/** @param {number} threads */
async function boot(threads) {
  const memory = reserveMemory();
  const [response, { default: init, Host }] = await Promise.all([fetch(moduleUrl), importBindings()]);
  const module = await WebAssembly.compile(await response.arrayBuffer());
  await init({ module_or_path: module, memory });
  host = new Host(threads);
  workers = new Workers({ module, memory });
  parts = new Parts(host, workers, threads, (error) => (error ? stop(error) : schedule()));
  await Promise.all([workers.startHelpers(threads - 1), workers.startLoader()]);
}

function startLoadPool() {
  host.add_load_pool(start.threads);
  return workers.startHelpers(start.threads - 1);
}

/** @param {Extract<Message, { type: "backend" }>} message */
async function changeBackend({ canvas, gpu, note }) {
  output = undefined;
  try {
    if (gpu && !("gpu" in navigator)) throw new Error("this browser has no WebGPU here");
    const { Gpu } = await importBindings();
    host.set_backend(gpu ? await Gpu.open(canvas) : undefined);
  } catch (error) {
    return recover(host.open_failed(gpu, causeOf(error)));
  }
  output = { canvas, context: gpu ? null : canvas.getContext("2d", { alpha: false }) };
  host.explain(gpu ? "" : `${start.note}\n${note}`.trim());
  tell({ type: "backend", isGpu: gpu });
}

/** Frames and input go on meanwhile. @param {Extract<Message, { type: "open" }>} message */
async function open({ id, subject }) {
  newestLoad = id;
  let name = nameOf(subject);
  /** @param {string} verb @returns {(part: number) => void} */
  const progress = (verb) => (part) => id === newestLoad && tell({ type: "progress", text: `${verb} ${name}`, part });
  try {
    host.cancel_load();
    progress("Opening")(NaN);
    if (hasSubject) loadPool ??= startLoadPool();
    const [source] = await Promise.all([locate(subject, progress("Fetching")), loadPool]);
    name = source.name;
    if (id === newestLoad) {
      host.start_load(id, name, "app" in subject, start.time, start.budget, start.memory);
      await workers.run({ id, source }, () => {
        const part = host.load_progress();
        if (part !== undefined) progress("Opening")(part);
      });
    }
    if (id === newestLoad && host.needs_contacts()) await loadContacts();
    if (id !== newestLoad) return tell({ type: "opened", id, name, failure: "" });
    host.finish_load();
    parts.source = source;
    hasSubject = true;
    host.wake(now());
    schedule();
    tell({ type: "opened", id, name });
  } catch (error) {
    return tell({ type: "opened", id, name, failure: failureOf(error) });
  }
  // The subject stays, whatever becomes of its cameras.
  const failure = await openCameras(id, subject);
  if (failure) tell({ type: "notice", text: failure });
}

/** @param {Extract<Message, { type: "open" }>} message */
async function openCamerasAlone({ id, subject }) {
  newestLoad = Math.max(newestLoad, id);
  const failure = await openCameras(id, subject);
  tell({ type: "opened", id, name: parts.source?.name ?? "", failure });
}

/** Gives the views of a subject's camera file to what is shown. Returns the cause if that fails.
 * @param {number} id @param {import("./tidemark.js").Subject} subject */
async function openCameras(id, subject) {
  const cameras = camerasOf(subject);
  if (!cameras) return;
  try {
    const { source, scan } = await locateCameras(cameras, subject, parts.source);
    if (id !== newestLoad) return "";
    host.start_cameras(id, source.name, scan);
    await workers.run({ id, source }, () => {});
    if (id !== newestLoad) return "";
    host.finish_load();
    host.wake(now());
    schedule();
  } catch (error) {
    return failureOf(error);
  }
}

/** Why a load failed. A trap stops the engine, which says so itself. @param {unknown} error */
function failureOf(error) {
  if (!(error instanceof WebAssembly.RuntimeError)) return causeOf(error);
  stop(error);
  return "";
}

/** After a trap the module cannot be entered again. @param {unknown} error */
function stop(error) {
  const isTrap = error instanceof WebAssembly.RuntimeError;
  if (isTrap) [output, onmessage] = [undefined, null];
  tell({
    type: "failure",
    cause: isTrap ? "Tidemark has stopped, most likely for want of memory. Load the page again." : causeOf(error),
  });
}

/** Does what the supervisor has decided about a backend's failure. @param {unknown} error */
function recover(error) {
  if (error instanceof Error && error.name === "FallBack") tell({ type: "gpu failed", cause: error.message });
  else stop(error);
}

/** @param {OffscreenCanvasRenderingContext2D} context */
function show(context) {
  const [width, height] = host.size();
  if (image.width !== width || image.height !== height) image = new ImageData(width, height);
  if (context.canvas.width !== width || context.canvas.height !== height)
    Object.assign(context.canvas, { width, height });
  host.screen(image.data);
  context.putImageData(image, 0, 0);
}

/** Call it in the task that drew the frame, before WebGPU gives the picture up. @param {OffscreenCanvas} canvas */
function sendScreenshot(canvas) {
  savesNextFrame = false;
  canvas.convertToBlob().then((blob) => tell({ type: "screenshot", blob }), stop);
}

function draw() {
  isScheduled = false;
  clearTimeout(pauseTimer);
  if (!output || !isShown) return;
  parts.start();
  if (!host.is_at_rest()) drawFrame(output);
  if (!output) return;
  parts.start();
  const pause = host.pause();
  if (pause === undefined) schedule();
  else if (pause < MAX_TIMER_MS) pauseTimer = self.setTimeout(schedule, pause);
}

/** @param {NonNullable<typeof output>} target */
function drawFrame({ canvas, context }) {
  try {
    const hasDrawn = host.draw(now());
    if (context) show(context);
    if (hasDrawn && savesNextFrame && !host.is_refining()) sendScreenshot(canvas);
    const text = host.label();
    if (text !== label) tell({ type: "label", text: (label = text) });
  } catch (error) {
    output = undefined;
    recover(error);
  }
}

function schedule() {
  if (!isScheduled) requestAnimationFrame(draw);
  isScheduled = true;
}

/** @param {Message} message */
async function handle(message) {
  if (message.type !== "start" && message.type !== "input" && host.is_at_rest()) host.wake(now());
  switch (message.type) {
    case "start":
      start = message;
      return boot(message.threads).catch((error) => {
        onmessage = null;
        throw error;
      });
    case "backend":
      return changeBackend(message);
    case "open":
      // Cameras alone are for the subject that was asked for last, which may still be loading.
      if (isOnlyCameras(message.subject)) return void opening.then(() => openCamerasAlone(message));
      return void (opening = open(message));
    case "size":
      return host.fix_size(message.size || undefined);
    case "view":
      if (message.isShown && !isShown) host.wake(now());
      isShown = message.isShown;
      return message.width * message.height > 0 && host.resize(message.width, message.height, message.scale);
    case "input": {
      const request = host.event(
        message.kind,
        message.x ?? 0,
        message.y ?? 0,
        message.detail ?? 0,
        message.key ?? "",
        message.time,
      );
      if (request === "screenshot") savesNextFrame = true;
      return request === "backend" && tell({ type: "next backend" });
    }
  }
}

// Messages are handled one after another, and none after a failure that ends the engine.
let handled = Promise.resolve();
onmessage = ({ data }) => {
  handled = handled.then(() => onmessage && handle(data)).then(schedule, stop);
};
