// Fetches a subject's files side by side, and keeps count of their bytes.
import { addresses, causeOf } from "./module.js";
import { PEBBLES, nameOf } from "./sources.js";

/** Until these have been read, it is not known what else there is to fetch. */
const INDEX = /\.(json|toml|gltf)$/i;
/** More at once would exhaust a browser. */
const AT_ONCE = 32;

export class Downloads {
  #source;
  #onProgress;
  /** The length of a file is NaN until its server has given it. @type {{ loaded: number, total: number }[]} */
  #counts = [];
  /** Progress never goes back: a later file can only make it unknown. */
  #furthest = 0;

  /** @param {import("./messages.js").Source} source @param {AbortSignal} signal @param {(part: number) => void} onProgress */
  constructor(source, signal, onProgress = () => {}) {
    this.#source = source;
    this.#onProgress = onProgress;
    this.signal = signal;
  }

  /** Adds these to the source's files, and the images that a SOG among them names. It rejects only when it is aborted.
   * @param {string[]} names */
  async fetch(names) {
    this.signal.throwIfAborted();
    const queue = names.map((name) => ({ name, loaded: 0, total: NaN }));
    this.#counts.push(...queue);
    const isLast = !names.some((name) => INDEX.test(name));
    const takeTurns = async () => {
      for (let next; (next = queue.shift());) {
        const file = await this.#fetchOne(next, () => this.#report(isLast)).catch(causeOf);
        next.total = next.loaded;
        this.signal.throwIfAborted();
        this.#source.files.set(next.name, file);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, takeTurns));
    const images = (await Promise.all(names.map((name) => this.#imagesOf(name)))).flat();
    if (images.length > 0) await this.fetch(images);
  }

  /** @param {boolean} isKnown */
  #report(isKnown) {
    /** @param {"loaded" | "total"} key */
    const sum = (key) => this.#counts.reduce((bytes, count) => bytes + count[key], 0);
    const part = isKnown ? Math.min(sum("loaded") / sum("total"), 1) : NaN;
    if (part >= this.#furthest) this.#furthest = part;
    this.#onProgress(part === this.#furthest ? part : NaN);
  }

  /** A file that another names is on the same origin, and is asked for with the same query. @param {string} name */
  #addressOf(name) {
    if (name === PEBBLES) return new URL(addresses.pebbles);
    const first = new URL(this.#source.url ?? "");
    if (name === nameOf({ url: first.href })) return first;
    const url = new URL(name.split("/").map(encodeURIComponent).join("/") + first.search, first);
    if (url.origin !== first.origin) throw new Error("a file can name only others on its own origin");
    return url;
  }

  /** Nothing, if there is no such file. @param {{ name: string, loaded: number, total: number }} count @param {() => void} onBytes */
  async #fetchOne(count, onBytes) {
    const url = this.#addressOf(count.name);
    // An address on this origin may not redirect to another.
    const mode = url.origin === self.origin ? "same-origin" : "cors";
    const response = await fetch(url, { mode, signal: this.signal }).catch(() => {
      const causes = mode === "cors" ? "does not allow this site by CORS" : "redirects to another origin";
      throw new Error(`the server cannot be reached, or ${causes}`);
    });
    if (response.status === 404 && url.href !== this.#source.url) return undefined;
    if (!response.ok) throw new Error(`the server answers ${response.status}`);
    if (!response.headers.has("Content-Encoding")) count.total = Number(response.headers.get("Content-Length") ?? NaN);
    const counter = new TransformStream({
      transform(bytes, output) {
        count.loaded += bytes.length;
        onBytes();
        output.enqueue(bytes);
      },
    });
    return new Response(response.body?.pipeThrough(counter)).blob().catch(() => {
      throw new Error("the download was cut off");
    });
  }

  /** The images that a meta.json names beside itself. If it is damaged, its job says so.
   * @param {string} name @returns {Promise<string[]>} */
  async #imagesOf(name) {
    const index = this.#source.files.get(name);
    if (!(index instanceof Blob && /\.json$/i.test(name))) return [];
    try {
      const { means, scales, quats, sh0, shN } = JSON.parse(await index.text());
      return [means, scales, quats, sh0, shN]
        .flatMap((part) => part?.files?.slice(0, 2) ?? [])
        .filter((image) => typeof image === "string" && !/[/\\:]|^\.*$|\.json$/i.test(image))
        .map((image) => name.replace(/[^/]*$/, () => image));
    } catch {
      return [];
    }
  }
}
