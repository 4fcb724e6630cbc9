// Buttons for what the keys do, and for the full screen.
import { add } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
/** Paths in a square of 22. */
const ICONS = {
  "Reset the view": "M2 10l9-8 9 8M5 8v12h12V8",
  "Flip upside down": "M7 19V3M3 7l4-4 4 4M15 3v16M11 15l4 4 4-4",
  Pause: "M7 3v16M15 3v16",
  Play: "M6 3v16l13-8z",
  "Save a picture": "M11 2v13M6 10l5 5 5-5M3 20h16",
  "Full screen": "M2 8V2h6M14 2h6v6M20 14v6h-6M8 20H2v-6",
};

/** Keeps a button's input from the camera. A click leaves the keyboard where it was. @param {HTMLElement} element */
export function shield(element) {
  element.onpointerdown = (event) => event.stopPropagation();
  element.onmousedown = (event) => event.preventDefault();
  element.onkeydown = (event) => event.key === " " && event.stopPropagation();
}

/** @param {HTMLButtonElement} button @param {keyof ICONS} name */
function show(button, name) {
  if (button.title === name) return;
  button.title = button.ariaLabel = name;
  const icon = document.createElementNS(SVG, "svg");
  icon.setAttribute("viewBox", "0 0 22 22");
  icon.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", ICONS[name]);
  button.replaceChildren(icon);
}

/** Where an element may not have the screen, as on an iPhone, it covers the page. @param {HTMLElement} stage */
function toggleFullScreen(stage) {
  if (!document.fullscreenEnabled) {
    stage.popover = stage.popover ? null : "manual";
    return stage.popover && stage.showPopover();
  }
  return stage.matches(":fullscreen") ? document.exitFullscreen() : stage.requestFullscreen();
}

export class Toolbar {
  #flip;
  #pause;

  /** @param {HTMLElement} stage @param {(key: string, event: Event) => void} press @param {() => void} engage */
  constructor(stage, press, engage) {
    this.element = add(stage, "div", { className: "toolbar", role: "toolbar", hidden: true });
    shield(this.element);
    /** @param {keyof ICONS} name @param {(event: Event) => void} onclick */
    const button = (name, onclick) => {
      const made = add(this.element, "button", { type: "button", onclick });
      show(made, name);
      return made;
    };
    button("Reset the view", (event) => press("r", event));
    this.#flip = button("Flip upside down", (event) => press("u", event));
    this.#pause = button("Pause", (event) => press(" ", event));
    button("Save a picture", (event) => press("p", event));
    button("Full screen", () => (toggleFullScreen(stage), engage()));
  }

  /** @param {import("./tidemark.js").State} state */
  follow({ paused, upAxis }) {
    show(this.#pause, paused ? "Play" : "Pause");
    this.#flip.hidden = !upAxis;
  }
}
