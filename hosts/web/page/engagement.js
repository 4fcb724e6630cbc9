// Whether the wheel and a finger move the camera, or scroll the page. The stage has the class "engaged" for the first.

export class Engagement {
  #stage;
  #isChosen = false;
  #isForced = false;

  /** @param {HTMLElement} stage @param {AbortSignal} ended */
  constructor(stage, ended) {
    this.#stage = stage;
    stage.addEventListener("focus", () => stage.matches(":focus-visible") && this.#choose(true));
    stage.addEventListener("blur", () => {
      // A window that loses the focus gives it back to the same element.
      if (document.hasFocus()) stage.classList.remove("ringless");
      this.#choose(false);
    });
    stage.addEventListener("keydown", ({ key }) => key === "Escape" && this.#choose(false));
    // On a phone, a touch elsewhere may leave the focus where it is.
    document.addEventListener("pointerdown", (event) => event.composedPath().includes(stage) || this.#choose(false), {
      capture: true,
      signal: ended,
    });
  }

  get isEngaged() {
    return this.#isChosen || this.#isForced;
  }

  /** Only a visitor who came by the keyboard needs the focus ring. */
  engage() {
    this.#stage.classList.add("ringless");
    this.#stage.focus({ preventScroll: true });
    this.#choose(true);
  }

  /** @param {boolean} isForced */
  force(isForced) {
    this.#isForced = isForced;
    this.#choose(this.#isChosen);
  }

  /** @param {boolean} isChosen */
  #choose(isChosen) {
    this.#isChosen = isChosen;
    this.#stage.classList.toggle("engaged", this.isEngaged);
  }
}
