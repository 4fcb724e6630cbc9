export type Point = [x: number, y: number, z: number];
export type UpAxis = "y" | "-y" | "z" | "-z";

export interface Camera {
  eye: Point;
  target: Point;
  /** The vertical field of view, in degrees. An orthographic camera has none. */
  fov?: number;
}

/** How a subject is first shown. The default is as its files say. */
export interface Start {
  /** As `Viewer.setCamera` takes it. */
  camera?: Partial<Camera>;
  upAxis?: UpAxis;
  /** Shows it paused at these seconds. */
  time?: number;
}

/** What to show. */
export type Subject = Start &
  (
    | /** "core", "scene", "water" or "splat". */ { app: string }
      /**
       * Any file that the command line takes. What it needs is fetched from beside it, with the same query. Another origin
       * must allow that by CORS.
       * `cameras` is the address of a cameras.json, a transforms.json or a file of a COLMAP model, whose views keys step through.
       */
    | { url: string; cameras?: string }
    /**
     * A file with any that it needs, by their paths. A scene or a scan's list of parts is preferred to the rest.
     * A camera file among them gives it views, and one with no subject gives views to what is shown.
     */
    | { files: Map<string, Blob> }
  );

export interface Settings {
  /** Whether to use WebGPU where it works. The default, "auto", leaves out a software adapter, which the CPU outruns. */
  gpu: boolean | "auto";
  /** Of every frame, as "640x360". With "", the largest that holds 30 frames a second, and at rest the element's. */
  size: string;
  /** Whether frames are scaled smoothly. The default is true. */
  smooth: boolean;
  /** Whether the backend and the frame rate are shown. The default is false. */
  label: boolean;
  /** Whether it has buttons to reset, flip, pause, save and fill the screen. The default is false. */
  controls: boolean;
  /** Whether the wheel and a finger always move the camera. By default they scroll the page until a click or a tap. */
  engaged: boolean;
  /** Whether it opens files that are dropped on it. The default is true. */
  drop: boolean;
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
  /** Refuses addresses on other origins. Set it if a visitor can choose the address. */
  sameOrigin?: boolean;
  /** The folder of the viewer's own files, if they are not beside this module. */
  base?: string;
  /** Hears of each subject that has opened, dropped files among them. */
  onOpen?(name: string): void;
  /** Hears of each that has not, unless a later one overtook it. */
  onRefused?(name: string): void;
  /** Hears of the first frame of each subject. */
  onShown?(): void;
  /** Hears how far a subject has loaded, from 0 to 1, or NaN while that is not known. */
  onProgress?(fraction: number): void;
  /** Hears of each failure that the viewer shows. */
  onError?(error: Error): void;
  /** Hears whenever `state` changes, which may be in every frame. */
  onChange?(state: State): void;
  /** Hears whether WebGPU is drawing, whenever that is settled. */
  onBackend?(isGpu: boolean): void;
}

export interface State {
  camera: Camera;
  /** Whether a visitor or `setCamera` has moved the camera since the subject was framed. */
  moved: boolean;
  /** Of the first scan or model. */
  upAxis?: UpAxis;
  /** In seconds. */
  time: number;
  paused: boolean;
}

export interface Hit {
  /** In the world. */
  point: Point;
  /** Along the view's axis. */
  depth: number;
  /** Of the scene's entity, if it has one. */
  name?: string;
}

/**
 * The methods from `setCamera` to `snapshot` wait for a subject that is opening. They reject on a bad argument, and once the
 * viewer has stopped.
 */
export interface Viewer {
  /** Gives whether it opened, and never rejects. If not, the viewer says why and keeps what it showed. */
  open(subject: Subject): Promise<boolean>;
  set(settings: Partial<Settings>): void;
  /** What it shows now. There is none until a subject has opened. */
  readonly state: State | undefined;
  /** What is left out stays. The camera then has no motion of its own, until `reset`. */
  setCamera(camera: Partial<Camera>): Promise<void>;
  /** Stands every scan and model on this axis of its file, and frames them again. */
  setUpAxis(axis: UpAxis): Promise<void>;
  setPaused(paused: boolean): Promise<void>;
  setTime(seconds: number): Promise<void>;
  /** Puts the camera back where it started. */
  reset(): Promise<void>;
  /** What shows at a point, given as an event's `clientX` and `clientY`. */
  pick(clientX: number, clientY: number): Promise<Hit | undefined>;
  /** A PNG at the full size and in full detail. It carries its scene, so Tidemark can open it as the same view. */
  snapshot(): Promise<Blob>;
  /** Gives it the keyboard, the wheel and touches. */
  focus(): void;
  /** Ends its workers, and takes it off the page. */
  destroy(): void;
}

/** Fills an element, which needs a size, with a viewer. */
export function createViewer(element: HTMLElement, options?: Options): Viewer;

/** `<tidemark-viewer>`. Its attributes and events are in docs/web.md. */
export class TidemarkViewer extends HTMLElement {
  /** Reading it starts an element that is waiting to be seen or clicked. */
  readonly viewer: Viewer;
}

declare global {
  interface HTMLElementTagNameMap {
    "tidemark-viewer": TidemarkViewer;
  }
}
