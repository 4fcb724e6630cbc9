// Draws frames for as long as they would show something new, and tells the page what they show.
import { now, tell } from "./module.js";

/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31;

/** The CPU's canvas has a context here, and the GPU's has it in Rust.
 * @typedef {{ canvas: OffscreenCanvas, context: OffscreenCanvasRenderingContext2D | null }} Output */

export class Frames {
  #host;
  #startLoads;
  #onFailure;
  /** Nothing is drawn without one. @type {Output | undefined} */
  #output;
  #image = new ImageData(1, 1);
  #isScheduled = false;
  #pauseTimer = 0;
  /** Whether the last frame failed. The next message tries again. */
  #isHalted = false;
  /** What the page has been told. */
  #told = { label: "", state: "" };
  /** Those that wait for a refined frame. @type {{ take(canvas: OffscreenCanvas): void, reject(error: Error): void }[]} */
  #waiting = [];
  #hasSubject = false;
  #isSubjectNew = false;
  isShown = false;

  /** @param {import("./tidemark_web.js").Host} host @param {() => void} startLoads @param {(error: unknown) => void} onFailure */
  constructor(host, startLoads, onFailure) {
    this.#host = host;
    this.#startLoads = startLoads;
    this.#onFailure = onFailure;
  }

  /** @param {Output | undefined} output */
  setOutput(output) {
    this.#output = output;
    this.wake();
  }

  showNewSubject() {
    this.#hasSubject = this.#isSubjectNew = true;
    this.#host.wake(now());
    this.wake();
    this.tellState();
  }

  /** Call it before a change. */
  wake() {
    if (this.#isHalted || this.#host.is_at_rest()) this.#host.wake(now());
    this.#isHalted = false;
    this.schedule();
  }

  /** @param {string} cause */
  halt(cause) {
    this.#isHalted = true;
    this.#waiting.splice(0).forEach(({ reject }) => reject(new Error(cause)));
  }

  schedule() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    // A viewer that nobody sees may get no animation frames.
    if (this.isShown) requestAnimationFrame(() => this.#draw());
    else setTimeout(() => this.#draw());
  }

  /** `take` is called in the task that drew the frame, before WebGPU gives the picture up.
   * @template T @param {(canvas: OffscreenCanvas) => Promise<T>} take @returns {Promise<T>} */
  afterRefinedFrame(take) {
    this.#host.refine(now());
    this.schedule();
    return new Promise((resolve, reject) => this.#waiting.push({ take: (canvas) => resolve(take(canvas)), reject }));
  }

  tellState() {
    if (!this.#hasSubject) return;
    const [fov, time, paused, moved, x, y, z, targetX, targetY, targetZ] = this.#host.state();
    /** @type {import("./tidemark.js").State} */
    const state = {
      camera: { eye: [x, y, z], target: [targetX, targetY, targetZ], fov: fov || undefined },
      moved: moved > 0,
      upAxis: /** @type {import("./tidemark.js").UpAxis | undefined} */ (this.#host.up_axis()),
      time,
      paused: paused > 0,
    };
    const text = JSON.stringify(state);
    if (text !== this.#told.state) tell({ type: "state", state });
    this.#told.state = text;
  }

  #draw() {
    this.#isScheduled = false;
    clearTimeout(this.#pauseTimer);
    const isWaitedFor = this.#waiting.length > 0;
    if (!this.#output || this.#isHalted || !(this.isShown || isWaitedFor)) return;
    try {
      this.#startLoads();
      if (isWaitedFor || !this.#host.is_at_rest()) this.#drawFrame(this.#output);
      this.#startLoads();
    } catch (error) {
      this.#isHalted = true;
      return this.#onFailure(error);
    }
    // More frames of nothing would only slow the first load down.
    if (!this.#hasSubject && this.#waiting.length === 0) return;
    const pause = this.#host.pause();
    if (pause === undefined) this.schedule();
    else if (pause < MAX_TIMER_MS) this.#pauseTimer = self.setTimeout(() => this.schedule(), pause);
  }

  /** @param {Output} output */
  #drawFrame({ canvas, context }) {
    if (!this.#host.draw(now())) return;
    if (context) this.#show(context);
    if (!this.#host.is_refining()) this.#waiting.splice(0).forEach(({ take }) => take(canvas));
    const text = this.#host.label();
    if (text !== this.#told.label) tell({ type: "label", text: (this.#told.label = text) });
    this.tellState();
    if (this.#isSubjectNew) tell({ type: "shown" });
    this.#isSubjectNew = false;
  }

  /** @param {OffscreenCanvasRenderingContext2D} context */
  #show(context) {
    const [width, height] = this.#host.size();
    if (this.#image.width !== width || this.#image.height !== height) this.#image = new ImageData(width, height);
    if (context.canvas.width !== width || context.canvas.height !== height)
      Object.assign(context.canvas, { width, height });
    this.#host.screen(this.#image.data);
    context.putImageData(this.#image, 0, 0);
  }
}
