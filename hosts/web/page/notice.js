// The box in the middle of a viewer, for progress and for failures.
import { add } from "./dom.js";
import { shield } from "./toolbar.js";

const PASSING_MS = 10000;

export class Notice {
  #box;
  #text;
  #bar;
  #retry;
  #timer = 0;

  /** @param {HTMLElement} stage */
  constructor(stage) {
    this.#box = add(stage, "div", { className: "notice", role: "status", hidden: true });
    this.#text = add(this.#box, "div");
    this.#bar = add(this.#box, "progress");
    this.#retry = add(this.#box, "button", { textContent: "Try again" });
    shield(this.#retry);
  }

  /** @param {string} text @param {number} part From 0 to 1, or NaN. */
  showProgress(text, part) {
    this.#show(text, false);
    if (part >= 0) this.#bar.value = part;
    else this.#bar.removeAttribute("value");
  }

  /** @param {string} text @param {{ isLasting?: boolean, retry?: () => void }} how */
  showFailure(text, { isLasting, retry } = {}) {
    this.#show(text, true, retry);
    if (!isLasting) this.#timer = window.setTimeout(() => this.hide(), PASSING_MS);
  }

  hideProgress() {
    if (!this.#bar.hidden) this.hide();
  }

  hide() {
    this.#show("", true);
  }

  /** @param {string} text @param {boolean} isFailure @param {() => void} [retry] */
  #show(text, isFailure, retry) {
    clearTimeout(this.#timer);
    this.#text.textContent = text;
    this.#box.hidden = !text;
    this.#box.classList.toggle("failure", isFailure);
    this.#bar.hidden = isFailure;
    this.#retry.hidden = !retry;
    this.#retry.onclick = retry ?? null;
  }
}
