// Mouse, touch and keys as the engine's events, in the display's own pixels.

/** A wheel's notch, in each of its modes: pixels, lines and pages. */
const NOTCH = [100, 3, 1];
const PAN_BUTTON = 2;

/** @param {HTMLElement} element @param {(input: import("./messages.js").Input, event: Event) => void} send */
export function listen(element, send) {
  /** @type {Map<number, { x: number, y: number }>} */
  const pointers = new Map();
  /** What each key meant when it went down. @type {Map<string, string>} */
  const held = new Map();
  let button = 0;

  /** @param {PointerEvent} event */
  function place(event) {
    const { left, top } = element.getBoundingClientRect();
    return { x: (event.clientX - left) * devicePixelRatio, y: (event.clientY - top) * devicePixelRatio };
  }

  /** Two fingers pan by their middle, and zoom by their distance. */
  function grip() {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) };
  }

  /** A finger that comes or goes ends one drag and starts another. @param {PointerEvent} event @param {() => void} change */
  function regrip(event, change) {
    const before = pointers.size;
    // The end of a pinch is no tap.
    const isPlain = before === 1 && event.type === "pointerup" && button !== PAN_BUTTON;
    if (before > 0) send({ kind: isPlain ? "pointerup" : "pointercancel", ...grip(), detail: button }, event);
    change();
    button = before === 0 ? event.button : PAN_BUTTON;
    if (pointers.size > 0) send({ kind: "pointerdown", ...grip(), detail: button }, event);
  }

  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    regrip(event, () => pointers.set(event.pointerId, place(event)));
  };
  element.onpointerup = element.onpointercancel = (event) => {
    if (pointers.has(event.pointerId)) regrip(event, () => pointers.delete(event.pointerId));
  };
  element.onpointermove = (event) => {
    if (!pointers.has(event.pointerId))
      return pointers.size === 0 && send({ kind: "pointermove", ...place(event) }, event);
    const before = grip().span;
    pointers.set(event.pointerId, place(event));
    const { x, y, span } = grip();
    send({ kind: "pointermove", x, y }, event);
    if (before > 0 && span > 0) send({ kind: "pinch", detail: span / before }, event);
  };
  element.oncontextmenu = (event) => event.preventDefault();
  element.onwheel = (event) => {
    event.preventDefault();
    // A touchpad's pinch comes as a wheel with the control key, in finer steps.
    send({ kind: "wheel", detail: (event.deltaY / NOTCH[event.deltaMode]) * (event.ctrlKey ? 10 : 1) }, event);
  };

  element.onkeydown = (event) => {
    if (event.key === "F1") return (event.preventDefault(), send({ kind: "keydown", key: "?" }, event));
    const isArrow = event.key.startsWith("Arrow");
    if (event.ctrlKey || event.metaKey || event.altKey || !(isArrow || event.key.length === 1)) return;
    event.preventDefault();
    const key = isArrow || event.shiftKey ? event.key : event.key.toLowerCase();
    held.set(event.code, key);
    if (isArrow || !event.repeat) send({ kind: "keydown", key }, event);
  };
  element.onkeyup = (event) => {
    send({ kind: "keyup", key: held.get(event.code) }, event);
    held.delete(event.code);
  };
  element.onblur = (event) => {
    held.forEach((key) => send({ kind: "keyup", key }, event));
    held.clear();
  };
}

/** Every file of a drop, those in folders too, by its path. @param {DataTransfer} dropped */
export async function droppedFiles(dropped) {
  /** @type {Map<string, Blob>} */
  const files = new Map();
  /** @param {FileSystemEntry} entry */
  async function walk(entry) {
    if (entry.isFile) {
      const file = new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
      return void files.set(entry.fullPath.slice(1), await file);
    }
    // Each read gives some of the entries.
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
      await Promise.all(some.map(walk));
    }
  }
  const items = [...dropped.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : file && files.set(file.name, file);
  });
  await Promise.all(items);
  return files;
}
