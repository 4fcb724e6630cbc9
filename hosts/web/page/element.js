// <tidemark-viewer>: a viewer that starts when it is needed, with a poster until then.
import { add, attachStyledShadow } from "./dom.js";
import { createViewer } from "./viewer.js";

const STYLE = `
  :host { display: block; width: 100%; aspect-ratio: 16 / 9; min-width: 0; min-height: 0; contain: layout; background: #000; }
  :host([hidden]), [hidden] { display: none; }
  div, img, button { position: absolute; inset: 0; width: 100%; height: 100%; }
  img { object-fit: cover; pointer-events: none; }
  button { border: 0; background: none; color: #fff; font: 16px system-ui, sans-serif; cursor: pointer; }
  span { padding: 12px 20px; border-radius: 24px; background: #0b1218c0; }
`;

/** The attributes that name a subject, those that move its camera, and those that are settings. */
const SUBJECT = ["src", "app", "cameras", "up-axis", "time"];
const CAMERA = ["eye", "target", "fov"];
const SETTINGS = ["size", "label", "controls", "engaged", "drop"];
/** A lazy element starts this far from the screen. */
const LAZY_MARGIN = "200px";

// A server that renders pages imports this too, and has no DOM.
const Base = globalThis.HTMLElement ?? Object;

export class TidemarkViewer extends Base {
  static observedAttributes = [...SUBJECT, ...CAMERA, ...SETTINGS, "gpu", "poster", "alt"];

  #root = attachStyledShadow(this, STYLE);
  #box = add(this.#root, "div", { role: "group" });
  #poster = add(this.#root, "img", { hidden: true, loading: "lazy" });
  #button = add(this.#root, "button", { hidden: true, onclick: () => this.viewer.focus() });
  #nearness = new IntersectionObserver((entries) => entries.some((it) => it.isIntersecting) && this.viewer, {
    rootMargin: LAZY_MARGIN,
  });
  /** @type {import("./tidemark.js").Viewer | undefined} */
  #viewer;
  #isCovered = true;
  /** The attributes that have changed in this task. @type {Set<string>} */
  #changed = new Set();

  constructor() {
    super();
    add(this.#button, "span", { textContent: "View in 3D" });
  }

  get viewer() {
    this.#nearness.disconnect();
    this.#button.hidden = true;
    return (this.#viewer ??= createViewer(this.#box, {
      ...this.#settings(),
      subject: this.#subject(),
      gpu: this.#gpu(),
      base: this.#text("base"),
      threads: this.#number("threads"),
      budget: this.#number("budget"),
      memory: this.#number("memory"),
      onOpen: (name) => this.#emit("load", { name }),
      onProgress: (fraction) => this.#emit("progress", { fraction }),
      onChange: (state) => this.#emit("change", state),
      onShown: () => this.#cover(false),
      onError: (error) => {
        this.#cover(false);
        this.#emit("error", { message: error.message });
      },
    }));
  }

  connectedCallback() {
    const loading = this.#text("loading");
    if (this.#viewer || loading === "eager") void this.viewer;
    else if (loading === "click") this.#button.hidden = false;
    else this.#nearness.observe(this);
  }

  disconnectedCallback() {
    this.#nearness.disconnect();
    // An element that is only moved is back by then.
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#viewer?.destroy();
      this.#viewer = undefined;
      this.#cover(true);
    });
  }

  /** @param {string} name @param {string | null} before @param {string | null} now */
  attributeChangedCallback(name, before, now) {
    if (name === "poster" && now) this.#poster.src = now;
    this.#poster.alt = this.#box.ariaLabel = this.#text("alt") ?? "";
    this.#cover(this.#isCovered);
    if (!this.#viewer || before === now) return;
    if (this.#changed.size === 0) queueMicrotask(() => this.#applyChanges());
    this.#changed.add(name);
  }

  #applyChanges() {
    const changed = this.#changed;
    this.#changed = new Set();
    /** @param {string[]} names */
    const hasChanged = (names) => names.some((name) => changed.has(name));
    if (hasChanged(SETTINGS)) this.#viewer?.set(this.#settings());
    if (hasChanged(["gpu"])) this.#viewer?.set({ gpu: this.#gpu() });
    if (hasChanged(SUBJECT)) return void this.#viewer?.open(this.#subject());
    if (!hasChanged(CAMERA)) return;
    const camera = this.#camera();
    const moved = camera ? this.#viewer?.setCamera(camera) : this.#viewer?.reset();
    moved?.catch(({ message }) => this.#emit("error", { message }));
  }

  /** @param {boolean} isCovered */
  #cover(isCovered) {
    this.#isCovered = isCovered;
    this.#poster.hidden = !isCovered || !this.#text("poster");
  }

  /** @param {string} type @param {object} detail */
  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  /** @param {string} name */
  #text(name) {
    return this.getAttribute(name) || undefined;
  }

  /** @param {string} name */
  #number(name) {
    return this.#text(name) ? Number(this.#text(name)) : undefined;
  }

  #gpu() {
    const text = this.#text("gpu") ?? "auto";
    return text === "auto" ? text : !["0", "false"].includes(text);
  }

  #settings() {
    const [label, controls, engaged, drop] = SETTINGS.slice(1).map((name) => this.hasAttribute(name));
    return { size: this.#text("size") ?? "", label, controls, engaged, drop };
  }

  #camera() {
    const [eye, target] = ["eye", "target"].map((name) => parsePoint(this.#text(name)));
    return CAMERA.some((name) => this.#text(name)) ? { eye, target, fov: this.#number("fov") } : undefined;
  }

  /** @returns {import("./tidemark.js").Subject} */
  #subject() {
    const url = this.#text("src");
    return {
      ...(url ? { url, cameras: this.#text("cameras") } : { app: this.#text("app") ?? "splat" }),
      camera: this.#camera(),
      upAxis: /** @type {import("./tidemark.js").UpAxis | undefined} */ (this.#text("up-axis")),
      time: this.#number("time"),
    };
  }
}

/** Numbers between commas or spaces. The viewer refuses any but three. @param {string | undefined} text */
export function parsePoint(text) {
  const numbers = text?.trim().split(/[\s,]+/);
  return /** @type {import("./tidemark.js").Point | undefined} */ (numbers?.map(Number));
}

if (globalThis.customElements && !customElements.get("tidemark-viewer"))
  customElements.define("tidemark-viewer", TidemarkViewer);
