// Finds the bytes of a subject, for the engine's worker.

/** @typedef {{ name: string, find?: (name: string) => Blob | undefined }} Source */

/** Of several files, the one that names the others comes earliest here. */
const PREFERRED = [
  /\.toml$/i,
  /(^|\/)lod-meta\.json$/,
  /(^|\/)meta\.json$/,
  /\.gltf$/i,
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

/** A file that another names. The loader cannot wait for a promise, and a worker may block. @param {URL} url */
function fetchNow(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = "blob";
  request.send();
  ownUrl(request.responseURL, url);
  if (request.status !== 200 && request.status !== 404) throw new Error(`the server answers ${request.status}`);
  return request.status === 200 ? request.response : undefined;
}

/** @param {string} address @param {(part: number) => void} progress @returns {Promise<Source>} */
async function fromUrl(address, progress) {
  const url = ownUrl(address, location.href);
  const name = nameOf({ url: address });
  const response = await fetch(url, { mode: "same-origin" });
  if (!response.ok || !response.body) throw new Error(`the server answers ${response.status}`);
  const length = Number(response.headers.get("Content-Length") ?? NaN);
  let received = 0;
  const counter = new TransformStream({
    transform(piece, out) {
      progress(Math.min((received += piece.length) / length, 1));
      out.enqueue(piece);
    },
  });
  const blobs = new Map([[name, await new Response(response.body.pipeThrough(counter)).blob()]]);
  /** @param {string} wanted */
  function find(wanted) {
    if (!blobs.has(wanted)) blobs.set(wanted, fetchNow(ownUrl(escaped(wanted), url)));
    return blobs.get(wanted);
  }
  return { name, find };
}

/** Such a PNG names the files that come with it. Any other is a texture. @param {Map<string, Blob>} files */
async function pictureWithScene(files) {
  for (const [name, blob] of files) {
    if (/\.png$/i.test(name) && (await blob.slice(0, 256).text()).includes("Tidemark scene")) return name;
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
  if ("files" in subject) return { name, find: (wanted) => subject.files.get(normalised(wanted)) };
  return fromUrl(subject.url, progress).catch((error) => Promise.reject(new Error(`${name}: ${error.message}`)));
}
