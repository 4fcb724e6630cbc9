// Decides which file of a subject is opened, and gives jobs their files by name.

/** @typedef {import("./messages.js").Source} Source */
/** @typedef {import("./tidemark.js").Subject} Subject */

/** The water's built-in bed, which is downloaded only for water. */
export const PEBBLES = "builtin:pebbles";

/** Of several files, the one that names the others comes earliest here. */
const PREFERRED = [
  /\.toml$/i,
  /(^|\/)lod-meta\.json$/,
  /(^|\/)meta\.json$/,
  /\.gltf$/i,
  // A training run's folder also has its first points, in input.ply.
  /\/iteration_30000\/point_cloud\.ply$/,
  /\/point_cloud\.ply$/,
  /\.(spz|ply|sog|k?splat|glb)$/i,
  /\.json$/i,
  /\.png$/i,
  /^/,
];
export const DRAWABLE = /(\.(toml|gltf|glb|spz|ply|sog|k?splat)|meta\.json)$/i;
const SOG_INDEX = /(^|\/)(lod-)?meta\.json$/;

/** Without its "." and ".." parts. @param {string} path */
function normalised(path) {
  const escaped = path.split("/").map(encodeURIComponent).join("/");
  return decodeURIComponent(new URL(`./${escaped}`, "file:///").pathname.slice(1));
}

/** Those that can be downloaded and have not been. @param {Source} source @param {string[]} names */
export function missing({ files, url }, names) {
  return names.filter((name) => !files.has(name) && (url || name === PEBBLES));
}

/** Of what a job asked for, the files to download before it runs again. A streamed SOG turns to a finer part for each one
 * that it lacks, so only the first that is missing in its folder counts. @param {Source} source @param {string[]} asked */
export function neededNext(source, asked) {
  const indexes = asked.filter((name) => /\.json$/i.test(name) && source.files.has(name));
  const folders = indexes.map((name) => name.replace(/[^/]*$/, ""));
  const absent = missing(source, asked);
  return absent.filter((name) => {
    const folder = folders.find((it) => name.startsWith(it));
    return folder === undefined || name === absent.find((it) => it.startsWith(folder));
  });
}

/** It gives `null` for a file that is still to be downloaded.
 * @param {Source} source @returns {(name: string) => Blob | undefined | null} */
export function finder(source) {
  return (name) => {
    if (missing(source, [name]).length > 0) return null;
    const found = source.files.get(source.files.has(name) ? name : normalised(name));
    if (typeof found === "string") throw new Error(found);
    return found;
  };
}

/** The last parts of an address's path. @param {string} url @param {number} count */
function endOf(url, count) {
  const parts = url.replace(/[?#].*/, "").split("/");
  const escaped = parts.slice(-count).join("/").replace(/[+&]/g, encodeURIComponent);
  return new URLSearchParams(`name=${escaped}`).get("name") || url;
}

/** The file to open, or the app. @param {Subject} subject */
export function nameOf(subject) {
  if ("app" in subject) return subject.app;
  if ("url" in subject) return endOf(subject.url, 1);
  const names = [...subject.files.keys()].sort().sort((a, b) => a.split("/").length - b.split("/").length);
  return PREFERRED.map((pattern) => names.find((name) => pattern.test(name))).find(Boolean) ?? "";
}

/** Its name for people. Every SOG's index has the same name, so it goes by its folder's. @param {Subject} subject */
export function titleOf(subject) {
  const name = nameOf(subject);
  const path = "url" in subject ? endOf(subject.url, 2) : name;
  return (SOG_INDEX.test(name) && path.split("/").at(-2)) || name;
}

/** Of what was dropped, the files and folders that have something to draw and were not used.
 * @param {string[]} dropped @param {string[]} used */
export function leftOut(dropped, used) {
  /** @param {string} path */
  const top = (path) => path.split("/")[0];
  const usedTops = new Set(used.map((name) => top(normalised(name))));
  return [...new Set(dropped.filter((name) => DRAWABLE.test(name)).map(top))].filter((name) => !usedTops.has(name));
}

/** Such a PNG names the files that come with it. Any other is a texture. @param {Map<string, Blob>} files */
async function pictureWithScene(files) {
  for (const [name, blob] of files) {
    if (/\.png$/i.test(name) && (await blob.text()).includes("Tidemark scene")) return name;
  }
}

/** @param {Subject} subject @param {Source | undefined} shown @param {boolean} [isSameOrigin] @returns {Promise<Source>} */
export async function locate(subject, shown, isSameOrigin) {
  const name = nameOf(subject);
  if ("app" in subject) return { name, files: new Map() };
  if ("url" in subject) {
    if (!URL.canParse(subject.url)) throw new Error(`${subject.url}: it is not an address`);
    if (isSameOrigin && new URL(subject.url).origin !== self.origin)
      throw new Error(`${name}: only files on this page's own origin can be opened`);
    return { name, files: new Map(), url: subject.url };
  }
  const picture = await pictureWithScene(subject.files);
  if (!picture) return { name, files: subject.files };
  // A picture that was saved here names the files on show. Their fingerprints tell whether they are the same.
  return { name: picture, files: new Map([...(shown?.files ?? []), ...subject.files]), url: shown?.url };
}
