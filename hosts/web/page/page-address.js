// What the page shows, as its address spells it.
import { parsePoint } from "./element.js";

/** @typedef {import("./tidemark.js").Subject} Subject */

/** The keys that name a subject, and those that say how it is seen. */
const SUBJECT = ["app", "scan", "cameras"];
const VIEW = ["eye", "target", "up", "time"];
const MAX_SIDE = 4096;
/** A shared camera is right to this share of the distance to its target. */
const PRECISION = 1e-4;

export class Address {
  #query = new URLSearchParams(location.search);
  /** A line for each number that is out of its range, and so is left out. @type {Set<string>} */
  mistakes = new Set();

  /** @param {string} name @param {number} least @param {number} most */
  number(name, least, most) {
    const value = this.#text(name) ? Number(this.#text(name)) : undefined;
    if (value === undefined || (value >= least && value <= most)) return value;
    this.mistakes.add(`${name} must be from ${least} to ${most}.`);
  }

  /** @param {string} name */
  #text(name) {
    return this.#query.get(name) || undefined;
  }

  /** @returns {import("./tidemark.js").Start} */
  get start() {
    const [eye, target] = ["eye", "target"].map((name) => parsePoint(this.#text(name)));
    return {
      camera: (eye || target) && { eye, target },
      upAxis: /** @type {import("./tidemark.js").UpAxis | undefined} */ (this.#text("up")),
      time: this.number("time", 0, 1e9),
    };
  }

  /** @returns {Subject} */
  get subject() {
    const url = this.#text("scan");
    return url ? { url, cameras: this.#text("cameras") } : { app: this.#text("app") ?? "splat" };
  }

  /** It drops the last subject's view. Files of the visitor's own have no address. */
  set subject(subject) {
    [...SUBJECT, ...VIEW].forEach((name) => this.#query.delete(name));
    if ("app" in subject) this.#set("app", subject.app);
    if ("url" in subject) this.#set("scan", subject.url);
  }

  get size() {
    const [width, height] = [this.number("w", 1, MAX_SIDE), this.number("h", 1, MAX_SIDE)];
    if (width === undefined && height === undefined) return "";
    const sides = [width ?? Math.min((Number(height) * 16) / 9, MAX_SIDE), height ?? (Number(width) * 9) / 16];
    return sides.map(Math.round).join("x");
  }

  set size(size) {
    const [width, height] = size.split("x");
    this.#set("w", width);
    this.#set("h", height);
  }

  /** @returns {boolean | "auto"} */
  get gpu() {
    return this.#text("gpu") ? this.#text("gpu") !== "0" : "auto";
  }

  set gpu(isGpu) {
    this.#set("gpu", isGpu ? "1" : "0");
  }

  get smooth() {
    return this.#text("smooth") !== "0";
  }

  set smooth(isSmooth) {
    this.#set("smooth", isSmooth ? undefined : "0");
  }

  /** @param {import("./tidemark.js").State} state @param {string | undefined} ownUpAxis */
  setView({ camera, moved, upAxis, time, paused }, ownUpAxis) {
    const distance = Math.hypot(...camera.eye.map((it, axis) => it - camera.target[axis]));
    const decimals = Math.min(Math.max(Math.ceil(-Math.log10(distance * PRECISION)), 0), 15);
    // A view that is paused as it turns is not where a still at that time would be.
    const isOwn = moved || (paused && time > 0);
    for (const name of /** @type {const} */ (["eye", "target"]))
      this.#set(name, isOwn ? camera[name].map((it) => Number(it.toFixed(decimals))).join() : undefined);
    this.#set("up", upAxis === ownUpAxis ? undefined : upAxis);
    this.#set("time", paused ? String(Number(time.toFixed(3))) : undefined);
  }

  /** @param {string} name @param {string | undefined} value */
  #set(name, value) {
    if (value) this.#query.set(name, value);
    else this.#query.delete(name);
  }

  /** Commas and slashes need no escape in a query, and are easier to read without. */
  toString() {
    const query = String(this.#query).replace(/%2C|%2F/g, decodeURIComponent);
    return `${location.pathname}${query && "?"}${query}${location.hash}`;
  }
}
