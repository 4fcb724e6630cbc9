// Finds the camera file that comes with a subject, for the workers.
import { DRAWABLE, locate } from "./sources.js";

/** @typedef {import("./messages.js").Source} Source */
/** @typedef {import("./tidemark.js").Subject} Subject */

/** Of several camera files, the one that is read comes earliest here. */
const CAMERA_FILES = [
  /cameras[^/]*\.json$/i,
  /(?<!dataparser_)transforms[^/]*\.json$/i,
  /(^|\/)(cameras|images)\.bin$/,
  /(^|\/)(cameras|images)\.txt$/,
];
/** A dataset's folder has these points, which are not its scan. */
const SPARSE_POINTS = /\/(sparse_pc|points3D)\.ply$/;

/** The name or the address of a subject's camera file. @param {Subject} subject */
export function camerasOf(subject) {
  if (!("files" in subject)) return "url" in subject ? subject.cameras : undefined;
  const names = [...subject.files.keys()].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  return CAMERA_FILES.map((pattern) => names.find((name) => pattern.test(name))).find(Boolean);
}

/** Whether it has cameras and nothing to draw, so that they are for what is shown. @param {Subject} subject */
export function isOnlyCameras(subject) {
  if (!("files" in subject) || !camerasOf(subject)) return false;
  return ![...subject.files.keys()].some((name) => DRAWABLE.test(name) && !SPARSE_POINTS.test(name));
}

/** The files for a camera file's job, and the name of the scan among them. The job reads that scan's header, and looks
 * beside it for the transform of Nerfstudio's run.
 * @param {string} cameras @param {Subject} subject @param {Source | undefined} shown @param {boolean} [isSameOrigin]
 * @returns {Promise<{ source: Source, scan: string }>} */
export async function locateCameras(cameras, subject, shown, isSameOrigin) {
  const { name = "", files = new Map(), url } = shown ?? {};
  if ("files" in subject)
    return { source: { name: cameras, files: new Map([...files, ...subject.files]) }, scan: name };
  const source = await locate({ url: cameras }, undefined, isSameOrigin);
  const scan = url ? decodeURIComponent(new URL(url).pathname) : "";
  source.files.set(scan, files.get(name));
  return { source, scan };
}
