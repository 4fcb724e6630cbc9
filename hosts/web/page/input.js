// Mouse, touch and keys as the engine's events, in the display's own pixels.

/** A wheel's notch, in each of its modes: pixels, lines and pages. */
const NOTCH = [100, 3, 1];
const PAN_BUTTON = 2;
/** A finger that goes this far sideways, in CSS pixels, means the viewer and not the page. */
const SWIPE_PX = 8;

/** Where a point of the window is in an element, however that is scaled.
 * @param {HTMLElement} element @param {{ clientX: number, clientY: number }} point */
export function placeIn(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return {
    x: ((clientX - left) / width) * element.clientWidth * devicePixelRatio,
    y: ((clientY - top) / height) * element.clientHeight * devicePixelRatio,
  };
}

/** @param {HTMLElement} element @param {import("./engagement.js").Engagement} engagement @param {() => string} usedKeys
 * @param {(input: import("./messages.js").Input, event: Event) => void} send */
export function listen(element, engagement, usedKeys, send) {
  /** @type {Map<number, { x: number, y: number }>} */
  const pointers = new Map();
  /** What each key meant when it went down. @type {Map<string, string>} */
  const held = new Map();
  let button = 0;
  /** A finger that may yet scroll the page. @type {PointerEvent | undefined} */
  let undecided;
  /** @param {PointerEvent} event */
  const place = (event) => placeIn(element, event);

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

  /** @param {PointerEvent} event */
  function press(event) {
    undecided = undefined;
    engagement.engage();
    element.setPointerCapture(event.pointerId);
    regrip(event, () => pointers.set(event.pointerId, place(event)));
  }

  element.onpointerdown = (event) => {
    if (engagement.isEngaged || event.pointerType === "mouse") return press(event);
    if (event.isPrimary || !undecided) return void (undecided = event);
    // A second finger makes a pinch.
    [undecided, event].forEach(press);
  };
  element.onpointerup = element.onpointercancel = (event) => {
    if (undecided && event.type === "pointerup") engagement.engage();
    undecided = undefined;
    if (pointers.has(event.pointerId)) regrip(event, () => pointers.delete(event.pointerId));
  };
  element.onpointermove = (event) => {
    if (undecided) {
      const [across, down] = [event.clientX - undecided.clientX, event.clientY - undecided.clientY].map(Math.abs);
      if (across < Math.max(down, SWIPE_PX)) return;
      press(undecided);
    }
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
    // A touchpad's pinch comes as a wheel with the control key, in finer steps.
    if (!engagement.isEngaged && !event.ctrlKey) return;
    event.preventDefault();
    send({ kind: "wheel", detail: (event.deltaY / NOTCH[event.deltaMode]) * (event.ctrlKey ? 10 : 1) }, event);
  };

  element.onkeydown = (event) => {
    if (event.key === "F1") return (event.preventDefault(), send({ kind: "keydown", key: "?" }, event));
    const isArrow = event.key.startsWith("Arrow");
    const isUsed = isArrow || (event.key.length === 1 && usedKeys().includes(event.key.toLowerCase()));
    if (event.ctrlKey || event.metaKey || event.altKey || !isUsed) return;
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
