// A viewer in an element: a canvas that a worker draws on, with its label, notices and buttons.
import { add, attachStyledShadow } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { Engagement } from "./engagement.js";
import { listen, placeIn } from "./input.js";
import { Link } from "./link.js";
import { Notice } from "./notice.js";
import { STYLE } from "./style.js";
import { Toolbar } from "./toolbar.js";

/** @typedef {import("./tidemark.js").Subject} Subject */
/** @typedef {import("./tidemark.js").Viewer} Viewer */

/** The worker's own address is not the page's. @param {string | URL} url */
function absolute(url) {
  return URL.canParse(url, document.baseURI) ? new URL(url, document.baseURI).href : String(url);
}

/** Only what a worker can be sent. It throws for what is no subject. @param {any} given @returns {Subject} */
function checked(given) {
  const { app, url, cameras, files, camera, upAxis, time } = given ?? {};
  const start = { camera, upAxis, time };
  if (typeof app === "string") return { ...start, app };
  if ((typeof url === "string" && url) || url instanceof URL)
    return { ...start, url: absolute(url), cameras: cameras && absolute(cameras) };
  const isFile = (/** @type {unknown[]} */ [name, blob]) => typeof name === "string" && blob instanceof Blob;
  if (files instanceof Map && files.size > 0 && [...files].every(isFile)) return { ...start, files };
  throw new Error("a subject needs `app`, `url`, or `files` as a Map from names to blobs");
}

/** @param {Blob} blob */
function save(blob) {
  const link = Object.assign(document.createElement("a"), {
    download: "tidemark.png",
    href: URL.createObjectURL(blob),
  });
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Tells a worker the size of an element, and whether anybody can see it.
 * @param {HTMLElement} stage @param {Link} link @param {AbortSignal} signal */
function followView(stage, link, signal) {
  let isInView = true;
  function describe() {
    // A transform changes no layout size, so no observer would hear of it.
    const scale = devicePixelRatio;
    const [width, height] = [Math.round(stage.clientWidth * scale), Math.round(stage.clientHeight * scale)];
    link.send({ type: "view", width, height, scale, isShown: isInView && !document.hidden && width * height > 0 });
  }
  const scrolls = new IntersectionObserver((entries) => {
    isInView = entries[entries.length - 1].isIntersecting;
    describe();
  });
  for (const observer of [new ResizeObserver(describe), scrolls]) {
    observer.observe(stage);
    signal.addEventListener("abort", () => observer.disconnect());
  }
  document.addEventListener("visibilitychange", describe, { signal });
  (function followDensity() {
    describe();
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followDensity, {
      once: true,
      signal,
    });
  })();
}

/** @type {typeof import("./tidemark.js").createViewer} */
export function createViewer(element, options = {}) {
  // This makes the element the box that the viewer fills, and leaves its `position` to its owner.
  const ownContain = element.style.contain;
  element.style.contain = ownContain || "layout";
  const shell = add(element, "div");
  const root = attachStyledShadow(shell, STYLE);
  const stage = add(root, "div", { className: "stage", tabIndex: 0, role: "application", ariaLabel: "3D view" });
  let canvas = add(stage, "canvas");
  const label = add(stage, "div", { className: "label" });
  const ended = new AbortController();
  const engagement = new Engagement(stage, ended.signal);
  const toolbar = new Toolbar(stage, pressKey, () => engagement.engage());
  const notice = new Notice(stage);
  const link = new Link(options, hear);
  /** @type {import("./tidemark.js").State | undefined} */
  let state;
  let [isGpu, takesDrops, keys] = [false, true, ""];

  /** A listener that throws harms nothing of the viewer's. @param {() => void} callListener */
  function notify(callListener) {
    try {
      callListener();
    } catch (error) {
      reportError(error);
    }
  }

  /** A failure stays while there is nothing else to see. @param {string} cause @param {() => void} [retry] */
  function fail(cause, retry, isLasting = false) {
    if (!ended.signal.aborted) notice.showFailure(cause, { isLasting, retry });
    notify(() => options.onError?.(new Error(cause)));
  }

  /** @param {import("./messages.js").Input} input @param {Event} event */
  function sendInput(input, event) {
    link.send({ type: "input", ...input, time: performance.timeOrigin + event.timeStamp });
  }

  /** @param {string} key @param {Event} event */
  function pressKey(key, event) {
    sendInput({ kind: "keydown", key }, event);
  }

  /** @param {import("./tidemark.js").Settings["gpu"]} gpu */
  function changeBackend(gpu, note = "") {
    const fresh = document.createElement("canvas");
    canvas.replaceWith(fresh);
    canvas = fresh;
    const offscreen = canvas.transferControlToOffscreen();
    link.send({ type: "backend", canvas: offscreen, gpu, note }, offscreen);
  }

  /** @type {Viewer["set"]} */
  function set({ gpu, size, smooth, label, controls, engaged, drop }) {
    if (gpu !== undefined) changeBackend(gpu === "auto" ? gpu : Boolean(gpu));
    if (size !== undefined && state && !link.hasEnded) notice.hide();
    if (size !== undefined) link.send({ type: "size", size: String(size) });
    if (smooth !== undefined) stage.style.imageRendering = smooth ? "auto" : "pixelated";
    if (label !== undefined) link.send({ type: "label", isShown: Boolean(label) });
    if (controls !== undefined) toolbar.element.hidden = !controls;
    if (engaged !== undefined) engagement.force(engaged);
    takesDrops = drop ?? takesDrops;
  }

  /** @type {Viewer["open"]} */
  async function open(given) {
    try {
      const report = await link.request((id) => ({ type: "open", id, subject: checked(given) }));
      if (report.type === "opened") notify(() => options.onOpen?.(report.name));
      if (report.type === "refused") refuse(report.name, report.cause, "url" in given ? () => open(given) : undefined);
      return report.type === "opened";
    } catch (error) {
      if (!link.hasEnded) refuse("", /** @type {Error} */ (error).message);
      return false;
    }
  }

  /** @param {string} name @param {string} cause @param {() => void} [retry] */
  function refuse(name, cause, retry) {
    fail(cause, retry, !state);
    notify(() => options.onRefused?.(name));
  }

  /** @param {import("./messages.js").Report} report */
  function hear(report) {
    switch (report.type) {
      case "ready":
        return void (keys = report.keys);
      case "label":
        return void (label.textContent = report.text.trim());
      case "backend":
        isGpu = report.isGpu;
        return notify(() => options.onBackend?.(isGpu));
      case "gpu failed":
        return changeBackend(false, `not on WebGPU: ${report.cause}`);
      case "next backend":
        return changeBackend(!isGpu);
      case "progress":
        notice.showProgress(report.text, report.part);
        return notify(() => options.onProgress?.(report.part));
      case "opened":
        notice.hideProgress();
        return notify(() => options.onProgress?.(1));
      case "state":
        toolbar.follow((state = report.state));
        return notify(() => options.onChange?.(report.state));
      case "shown":
        return notify(() => options.onShown?.());
      case "notice":
        return fail(report.text);
      case "screenshot":
        return void link.call("snapshot").then(save, (error) => link.hasEnded || fail(error.message));
      case "failure":
        return fail(report.cause, undefined, report.isFatal);
    }
  }

  notice.showProgress("Starting", NaN);
  followView(stage, link, ended.signal);
  set({ ...options, label: options.label ?? false, gpu: undefined });
  open(options.subject ?? { app: "splat" });
  changeBackend(options.gpu ?? "auto");
  listen(stage, engagement, () => keys, sendInput);
  acceptDrops(
    stage,
    (dropped) => dropped.then((files) => files.size > 0 && open({ files })).catch((error) => fail(error.message)),
    () => takesDrops,
  );

  return {
    open,
    set,
    get state() {
      return state;
    },
    setCamera: (camera) => link.call("setCamera", camera),
    setUpAxis: (axis) => link.call("setUpAxis", axis),
    setPaused: (isPaused) => link.call("setPaused", isPaused),
    setTime: (seconds) => link.call("setTime", seconds),
    reset: () => link.call("reset"),
    pick: (clientX, clientY) => link.call("pick", placeIn(stage, { clientX, clientY })),
    snapshot: () => link.call("snapshot"),
    focus: () => engagement.engage(),
    destroy() {
      ended.abort();
      link.end("the viewer has been destroyed");
      shell.remove();
      element.style.contain = ownContain;
    },
  };
}
