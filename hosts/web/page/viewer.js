// A viewer in an element: a canvas that a worker draws on, a label, and notices.
import { droppedFiles, listen } from "./input.js";

const MAX_THREADS = 64;
const NOTICE_MS = 10000;

const STYLE = `
  .stage { position: relative; width: 100%; height: 100%; overflow: hidden; background: #000; color: #fff;
    touch-action: none; user-select: none; -webkit-user-select: none; outline: none; cursor: grab; }
  .stage:active { cursor: grabbing; }
  .stage.dropping::after { content: ""; position: absolute; inset: 12px; border: 2px dashed; border-radius: 12px; }
  canvas { position: absolute; width: 100%; height: 100%; object-fit: contain; }
  .label, .notice { position: absolute; box-sizing: border-box; max-width: calc(100% - 24px); border-radius: 8px;
    padding: 6px 10px; background: #0b1218c0; overflow-wrap: anywhere; pointer-events: none; }
  .label { top: 12px; left: 12px; white-space: pre-wrap; font: 12px/1.45 ui-monospace, monospace; }
  .notice { top: 50%; left: 50%; translate: -50% -50%; width: max-content; padding: 14px 18px; font: 15px/1.4 system-ui, sans-serif; }
  .notice.failure { background: #6e1d1de8; }
  progress { width: 100%; min-width: 12em; accent-color: #5cc8e6; }
  .label:empty { display: none; }
`;

/** @template {keyof HTMLElementTagNameMap} Tag @param {Tag} tag @param {Node} parent */
function add(parent, tag, className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

/** How many threads draw, and why. @param {number | undefined} wanted */
function chooseThreads(wanted) {
  if (!crossOriginIsolated) return { threads: 1, note: "1 thread: the page is not cross-origin isolated" };
  const isAsked = wanted !== undefined && wanted >= 0;
  const threads = Math.min(Math.max(Math.floor(isAsked ? wanted : navigator.hardwareConcurrency), 1), MAX_THREADS);
  return {
    threads,
    note: `${threads} ${threads > 1 ? "threads" : "thread"}: ${isAsked ? "as asked" : "one for each core"}`,
  };
}

/** The worker's own address is not the page's. @param {string} url */
function absolute(url) {
  return URL.canParse(url, document.baseURI) ? new URL(url, document.baseURI).href : url;
}

/** @param {Blob} blob */
function saveScreenshot(blob) {
  const link = Object.assign(document.createElement("a"), {
    download: "tidemark.png",
    href: URL.createObjectURL(blob),
  });
  link.click();
  URL.revokeObjectURL(link.href);
}

/** @type {typeof import("./tidemark.js").createViewer} */
export function createViewer(element, options = {}) {
  const shell = add(element, "div");
  shell.style.height = "100%";
  const root = shell.attachShadow({ mode: "open" });
  add(root, "style").textContent = STYLE;
  const stage = Object.assign(add(root, "div", "stage"), { tabIndex: 0, role: "application", ariaLabel: "Tidemark" });
  let canvas = add(stage, "canvas");
  const [label, notice] = [add(stage, "div", "label"), Object.assign(add(stage, "div", "notice"), { role: "status" })];
  const [noticeText, bar] = [add(notice, "div"), add(notice, "progress")];

  const worker = new Worker(new URL("engine.js", import.meta.url), { type: "module" });
  /** @type {(message: import("./messages.js").Message, ...transfer: Transferable[]) => void} */
  const send = (message, ...transfer) => worker.postMessage(message, transfer);
  /** For each load, by its number. @type {((hasOpened: boolean) => void)[]} */
  const waiting = [];
  let [isGpu, isInView, noticeTimer] = [false, true, 0];

  /** Without a part it is a failure. @param {string} text @param {number} [part] */
  function say(text, part, isLasting = false) {
    noticeText.textContent = text;
    [notice.hidden, bar.hidden] = [!text, part === undefined];
    notice.classList.toggle("failure", part === undefined);
    if (part !== undefined && part >= 0) bar.value = part;
    else bar.removeAttribute("value");
    clearTimeout(noticeTimer);
    if (part === undefined && !isLasting) noticeTimer = window.setTimeout(() => (notice.hidden = true), NOTICE_MS);
  }

  /** @param {boolean} gpu @param {string} note */
  function changeBackend(gpu, note) {
    const fresh = document.createElement("canvas");
    canvas.replaceWith(fresh);
    canvas = fresh;
    const offscreen = canvas.transferControlToOffscreen();
    send({ type: "backend", canvas: offscreen, gpu, note }, offscreen);
  }

  function describe() {
    const [scale, box] = [devicePixelRatio, stage.getBoundingClientRect()];
    const [width, height] = [Math.round(box.width * scale), Math.round(box.height * scale)];
    send({ type: "view", width, height, scale, isShown: isInView && !document.hidden && width * height > 0 });
  }

  /** @type {import("./tidemark.js").Viewer["set"]} */
  function set({ gpu, size, smooth, label: hasLabel }) {
    if (gpu !== undefined) changeBackend(gpu, "");
    if (size !== undefined) send({ type: "size", size });
    if (smooth !== undefined) stage.style.imageRendering = smooth ? "auto" : "pixelated";
    if (hasLabel !== undefined) label.hidden = !hasLabel;
  }

  /** @type {import("./tidemark.js").Viewer["open"]} */
  function open(given) {
    const subject =
      "url" in given ? { url: absolute(given.url), cameras: given.cameras && absolute(given.cameras) } : given;
    return new Promise((resolve) => send({ type: "open", id: waiting.push(resolve) - 1, subject }));
  }

  /** @param {MessageEvent<import("./messages.js").Report>} message */
  worker.onmessage = ({ data: report }) => {
    switch (report.type) {
      case "label":
        return void (label.textContent = report.text);
      case "backend":
        return options.onBackend?.((isGpu = report.isGpu));
      case "gpu failed":
        return changeBackend(false, `not on WebGPU: ${report.cause}`);
      case "progress":
        return say(report.text, report.part);
      case "opened":
        if (report.failure !== "" && report.id === waiting.length - 1) say(report.failure ?? "");
        (report.failure === undefined ? options.onOpen : options.onRefused)?.(report.name);
        return waiting[report.id](report.failure === undefined);
      case "notice":
        return say(report.text);
      case "next backend":
        return changeBackend(!isGpu, "");
      case "screenshot":
        return saveScreenshot(report.blob);
      case "failure":
        return say(report.cause, undefined, true);
    }
  };
  worker.onerror = () => say("Tidemark's worker did not start", undefined, true);

  say("Starting", NaN);
  const { time, budget, memory } = options;
  send({ type: "start", ...chooseThreads(options.threads), time, budget, memory });
  describe();
  set({ ...options, gpu: undefined });
  open(options.subject ?? { app: "splat" });
  changeBackend(options.gpu ?? true, "");

  const ended = new AbortController();
  const resizes = new ResizeObserver(describe);
  const scrolls = new IntersectionObserver((entries) => {
    isInView = entries[entries.length - 1].isIntersecting;
    describe();
  });
  [resizes, scrolls].forEach((observer) => observer.observe(stage));
  document.addEventListener("visibilitychange", describe, { signal: ended.signal });
  (function followDensity() {
    describe();
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followDensity, {
      once: true,
      signal: ended.signal,
    });
  })();

  listen(stage, (input, event) => send({ type: "input", ...input, time: performance.timeOrigin + event.timeStamp }));
  stage.ondragover = stage.ondragleave = (event) => {
    event.preventDefault();
    stage.classList.toggle("dropping", event.type === "dragover");
  };
  stage.ondrop = async (event) => {
    event.preventDefault();
    stage.classList.remove("dropping");
    const files = event.dataTransfer && (await droppedFiles(event.dataTransfer).catch((error) => say(error.message)));
    if (files?.size) open({ files });
  };

  function destroy() {
    ended.abort();
    [resizes, scrolls].forEach((observer) => observer.disconnect());
    worker.terminate();
    waiting.forEach((resolve) => resolve(false));
    shell.remove();
  }
  return { open, set, focus: () => stage.focus(), destroy };
}
