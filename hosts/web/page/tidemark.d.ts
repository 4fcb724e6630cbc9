/** What to show. */
export type Subject =
  /** "core", "scene", "water" or "splat". */
  | { app: string }
  /**
   * Any file that the command line takes, on the page's own origin. What it needs is fetched from beside it.
   * `cameras` is the address of a cameras.json, a transforms.json or a file of a COLMAP model, whose views keys step through.
   */
  | { url: string; cameras?: string }
  /**
   * A file with any that it needs, by their paths. A scene or a scan's list of parts is preferred to the rest.
   * A camera file among them gives it views, and one with no subject gives views to what is shown.
   */
  | { files: Map<string, Blob> };

export interface Settings {
  /** Whether to use WebGPU where it works. The default is true. */
  gpu: boolean;
  /** Of every frame, as "640x360". With "", the largest that holds 30 frames a second, and at rest the element's. */
  size: string;
  /** Whether frames are scaled smoothly. The default is true. */
  smooth: boolean;
  /** Whether the backend and the frame rate are shown. The default is true. */
  label: boolean;
}

export interface Options extends Partial<Settings> {
  /** The default is the "splat" app. */
  subject?: Subject;
  /** Workers that draw on the CPU; 0 is one. The default is one for each core, if the page is cross-origin isolated. */
  threads?: number;
  /** Shows each subject paused at these seconds, without motion of the camera's own. */
  time?: number;
  /** The most splats that a frame draws. By default it holds the frame rate, and a view at rest is exact. */
  budget?: number;
  /** The most megabytes that the parts of a streamed scan take. The default is 1500. */
  memory?: number;
  /** Hears of each subject that has opened, dropped files among them. */
  onOpen?(name: string): void;
  /** Hears of each that has not. */
  onRefused?(name: string): void;
  /** Hears whether WebGPU is drawing, whenever that is settled. */
  onBackend?(isGpu: boolean): void;
}

export interface Viewer {
  /** Gives whether it opened. If not, the viewer says why and keeps what it showed. */
  open(subject: Subject): Promise<boolean>;
  set(settings: Partial<Settings>): void;
  /** Gives it the keyboard. */
  focus(): void;
  /** Ends its workers, and takes it off the page. */
  destroy(): void;
}

/** Fills an element, which needs a height, with a viewer. */
export function createViewer(element: HTMLElement, options?: Options): Viewer;
