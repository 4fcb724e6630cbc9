// Opens subjects and their cameras, while frames and input go on.
import { camerasOf, isOnlyCameras, locateCameras } from "./cameras.js";
import { loadContacts } from "./contacts.js";
import { Downloads } from "./downloads.js";
import { causeOf, isTrap, tell } from "./module.js";
import { leftOut, locate, missing, nameOf, neededNext, titleOf } from "./sources.js";

/** @typedef {import("./tidemark.js").Subject} Subject */
/** @typedef {import("./messages.js").Source} Source */

const MAX_SECONDS = 1e9;

export class Subjects {
  #host;
  #workers;
  #frames;
  #settings;
  #onTrap;
  #newest = new AbortController();
  #title = "";
  /** Until there is a subject to draw, loads borrow the frames' helpers. Most viewers never need more.
   * @type {Promise<unknown> | undefined} */
  #loadPool;
  /** The files of the subject on show. @type {Source | undefined} */
  source;
  /** The end of the last subject's load. */
  opening = Promise.resolve();

  /** @param {import("./tidemark_web.js").Host} host @param {import("./workers.js").Workers} workers
   * @param {import("./frames.js").Frames} frames @param {import("./messages.js").Limits & { threads: number }} settings
   * @param {(error: unknown) => void} onTrap */
  constructor(host, workers, frames, settings, onTrap) {
    this.#host = host;
    this.#workers = workers;
    this.#frames = frames;
    this.#settings = settings;
    this.#onTrap = onTrap;
  }

  /** @param {unknown} seconds */
  static checkedTime(seconds) {
    if (typeof seconds === "number" && seconds >= 0 && seconds <= MAX_SECONDS) return seconds;
    throw new Error(`the time must be from 0 to ${MAX_SECONDS} seconds`);
  }

  /** @param {Partial<import("./tidemark.js").Camera>} camera */
  setCamera({ eye, target, fov }) {
    this.#host.look(eye && Float64Array.from(eye), target && Float64Array.from(target), fov);
  }

  /** Tells the page how it ends. @param {number} id @param {Subject} subject */
  open(id, subject) {
    // Cameras alone are for the subject that was asked for last, which may still be loading.
    const isCameras = isOnlyCameras(subject);
    if (!isCameras) {
      this.#newest.abort();
      this.#newest = new AbortController();
    }
    const { signal } = this.#newest;
    const overtake = () => tell({ type: "overtaken", id });
    signal.addEventListener("abort", overtake);
    const work = isCameras
      ? this.opening.then(() => this.#openCameras(subject, signal))
      : this.#openSubject(id, subject, signal);
    this.opening = work
      .then(() => tell({ type: "opened", id, name: this.#title }))
      .catch((error) => {
        if (isTrap(error)) this.#onTrap(error);
        else if (!signal.aborted) tell({ type: "refused", id, name: titleOf(subject), cause: causeOf(error) });
      })
      .finally(() => signal.removeEventListener("abort", overtake));
  }

  /** @param {number} id @param {Subject} subject @param {AbortSignal} signal */
  async #openSubject(id, subject, signal) {
    const host = this.#host;
    const { threads, budget, memory, sameOrigin } = this.#settings;
    const given = subject.time ?? this.#settings.time;
    const time = given === undefined ? undefined : Subjects.checkedTime(given);
    /** @param {string} verb @param {number} part */
    const progress = (verb, part) =>
      signal.aborted || tell({ type: "progress", id, text: `${verb} ${titleOf(subject)}`, part });
    host.cancel_load();
    progress("Opening", NaN);
    if (this.source && !this.#loadPool) {
      host.add_load_pool(threads);
      this.#loadPool = this.#workers.startHelpers(threads - 1);
    }
    const [source] = await Promise.all([locate(subject, this.source, sameOrigin), this.#loadPool]);

    const downloads = new Downloads(source, signal, (part) => progress("Fetching", part));
    // How far one file has been read says nothing of several, and a download has had its own progress.
    const isOneLocalFile = !source.url && source.files.size === 1;
    /** @param {number} job */
    const start = (job) => host.start_load(job, source.name, "app" in subject, time, budget, memory);
    const used = await this.#load(source, downloads, start, () =>
      progress("Opening", (isOneLocalFile && host.load_progress()) || NaN),
    );
    if (host.needs_contacts()) await loadContacts();
    signal.throwIfAborted();
    host.finish_load();
    this.source = source;
    this.#title = titleOf("files" in subject ? { files: new Map([[source.name, new Blob()]]) } : subject);

    // The subject stays, whatever becomes of the rest.
    /** @param {unknown} error */
    const mention = (error) => (isTrap(error) || signal.aborted ? Promise.reject(error) : this.#mention(error));
    await this.#startAs(subject).catch(mention);
    this.#frames.showNewSubject();
    const others = "files" in subject ? leftOut([...subject.files.keys()], used) : [];
    if (others.length > 0)
      this.#mention(`${this.#title} is open. One subject opens at a time, so these are not: ${others.join(", ")}`);
    await this.#openCameras(subject, signal).catch(mention);
  }

  /** @param {unknown} cause */
  #mention(cause) {
    tell({ type: "notice", text: causeOf(cause) });
  }

  /** @param {import("./tidemark.js").Start} start */
  async #startAs({ upAxis, camera }) {
    if (upAxis) this.#host.set_up_axis(String(upAxis));
    if (camera) this.setCamera(camera);
  }

  /** Gives the views of a subject's camera file to what is shown. @param {Subject} subject @param {AbortSignal} signal */
  async #openCameras(subject, signal) {
    const cameras = camerasOf(subject);
    if (!cameras) return;
    const { source, scan } = await locateCameras(cameras, subject, this.source, this.#settings.sameOrigin);
    await this.#load(source, new Downloads(source, signal), (job) => this.#host.start_cameras(job, source.name, scan));
    this.#host.finish_load();
    if (subject.camera) this.setCamera(subject.camera);
    this.#frames.wake();
    this.#frames.tellState();
  }

  /** A job cannot wait for a download. It fails for want of files, and runs again once they have come. Gives the names
   * that it asked for in the end.
   * @param {Source} source @param {Downloads} downloads @param {(job: number) => void} start @param {() => void} [onRead] */
  async #load(source, downloads, start, onRead) {
    for (let wanted = source.url ? missing(source, [nameOf({ url: source.url })]) : []; ;) {
      await downloads.fetch(wanted);
      const id = this.#workers.nextId();
      start(id);
      const asked = await this.#workers.run({ id, source }, onRead);
      downloads.signal.throwIfAborted();
      wanted = neededNext(source, asked);
      if (wanted.length === 0) return asked;
    }
  }
}
