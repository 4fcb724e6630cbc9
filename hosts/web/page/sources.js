// Finds the bytes of a subject, for the workers.

/** @typedef {import("./messages.js").Source} Source */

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

/** Without its "." and ".." parts. @param {string} path */
function normalised(path) {
  return decodeURIComponent(new URL(escaped(path), "file:///").pathname.slice(1));
}

/** @param {string} path */
function escaped(path) {
  return path.split("/").map(encodeURIComponent).join("/");
}

/** @param {string} name @param {string | URL} base */
function ownUrl(name, base) {
  const url = new URL(name, base);
  if (url.origin !== location.origin) throw new Error("only files on this page's own origin can be opened");
  return url;
}

/** Unlike a stream from `fetch`, it reports progress without passing the bytes through this thread.
 * @param {URL} url @param {boolean} isAsync */
function download(url, isAsync) {
  const request = new XMLHttpRequest();
  request.open("GET", url, isAsync);
  request.responseType = "blob";
  return request;
}

/** Nothing, if there is no such file. @param {XMLHttpRequest} request @returns {Blob | undefined} */
function blobOf(request) {
  if (request.status === 0) throw new Error("the download was cut off");
  ownUrl(request.responseURL, location.href);
  if (request.status !== 200 && request.status !== 404) throw new Error(`the server answers ${request.status}`);
  return request.status === 200 ? request.response : undefined;
}

/** A file that another names. A job cannot wait for a promise, and a worker may block. @param {URL} url */
function fetchNow(url) {
  const request = download(url, false);
  request.send();
  return blobOf(request);
}

/** @param {string} address @param {(part: number) => void} progress @returns {Promise<Source>} */
async function fromUrl(address, progress) {
  const url = ownUrl(address, location.href);
  const name = nameOf({ url: address });
  // Only `fetch` can decline to follow a redirect to another origin.
  await fetch(url, { method: "HEAD", mode: "same-origin" });
  const request = download(url, true);
  request.onprogress = ({ loaded, total }) => progress(total > 0 ? Math.min(loaded / total, 1) : NaN);
  await new Promise((resolve) => Object.assign(request, { onloadend: resolve }).send());
  if (request.status === 404) throw new Error("the server answers 404");
  return { name, download: { url: url.href, blob: blobOf(request) } };
}

/** Gives a job its files by name. The water's built-in bed is downloaded only for water.
 * @param {Source} source @returns {(name: string) => Blob | undefined} */
export function finder(source) {
  const find = ownFinder(source);
  return (wanted) => (wanted === "builtin:pebbles" ? fetchNow(new URL("pebbles.jpg", import.meta.url)) : find(wanted));
}

/** @param {Source} source @returns {(name: string) => Blob | undefined} */
function ownFinder({ name, files, download, fetched = new Map() }) {
  if (!download) return (wanted) => files?.get(normalised(wanted));
  const blobs = new Map([[name, download.blob], ...fetched]);
  return (wanted) => {
    if (!blobs.has(wanted)) blobs.set(wanted, fetchNow(ownUrl(escaped(wanted), download.url)));
    const found = blobs.get(wanted);
    if (typeof found === "string") throw new Error(found);
    return found;
  };
}

/** Downloads one part of a streamed scan, so that its job need not block on the network: `first`, and any images that
 * it names.
 * @param {Source} source @param {string} first @param {AbortSignal} signal @returns {Promise<Source>} */
export async function fetchAhead(source, first, signal) {
  const base = source.download?.url;
  if (!base || !first || first === source.name) return source;
  /** @type {NonNullable<Source["fetched"]>} */
  const fetched = new Map();
  /** @param {string} name */
  async function get(name) {
    try {
      const response = await fetch(ownUrl(escaped(name), base ?? ""), { mode: "same-origin", signal });
      if (!response.ok && response.status !== 404) throw new Error(`the server answers ${response.status}`);
      fetched.set(name, response.ok ? await response.blob() : undefined);
    } catch (error) {
      fetched.set(name, error instanceof Error ? error.message : String(error));
    }
    return fetched.get(name);
  }
  const index = await get(first);
  const images = index instanceof Blob && /\.json$/i.test(first) ? await imagesOf(index) : [];
  await Promise.all(images.map((image) => get(first.replace(/[^/]*$/, () => image))));
  return { ...source, fetched };
}

/** The images that a meta.json names beside itself. If it is damaged, its job says so.
 * @param {Blob} index @returns {Promise<string[]>} */
async function imagesOf(index) {
  try {
    const { means, scales, quats, sh0, shN } = JSON.parse(await index.text());
    const names = [means, scales, quats, sh0, shN].flatMap((part) => part?.files?.slice(0, 2) ?? []);
    return names.filter((name) => typeof name === "string" && !/[/\\:]|^\.*$/.test(name));
  } catch {
    return [];
  }
}

/** Such a PNG names the files that come with it. Any other is a texture. @param {Map<string, Blob>} files */
async function pictureWithScene(files) {
  for (const [name, blob] of files) {
    if (/\.png$/i.test(name) && (await blob.text()).includes("Tidemark scene")) return name;
  }
}

/** @param {import("./tidemark.js").Subject} subject */
export function nameOf(subject) {
  if ("app" in subject) return subject.app;
  if ("url" in subject) {
    const last = subject.url.replace(/[?#].*/, "").replace(/.*\//, "");
    return new URLSearchParams(`name=${last.replace(/[+&]/g, encodeURIComponent)}`).get("name") || subject.url;
  }
  const names = [...subject.files.keys()].sort((a, b) => a.split("/").length - b.split("/").length);
  return PREFERRED.map((pattern) => names.find((name) => pattern.test(name))).find(Boolean) ?? "";
}

/** @param {import("./tidemark.js").Subject} subject @param {(part: number) => void} progress @returns {Promise<Source>} */
export async function locate(subject, progress) {
  const name = ("files" in subject && (await pictureWithScene(subject.files))) || nameOf(subject);
  if ("app" in subject) return { name };
  if ("files" in subject) return { name, files: subject.files };
  return fromUrl(subject.url, progress).catch((error) => Promise.reject(new Error(`${name}: ${error.message}`)));
}
