// The page's controls and its query.
import { createViewer } from "./tidemark.js";

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement & HTMLSelectElement} */ (document.getElementById(id));
const [subject, backend, size, smooth, files] = ["subject", "backend", "size", "smooth", "files"].map(control);

const query = new URLSearchParams(location.search);
/** @param {string} name */
const number = (name) => (query.get(name) ? Number(query.get(name)) : undefined);
const [scan, width, height] = [query.get("scan"), number("w"), number("h")];

if (width !== undefined || height !== undefined) {
  const given = `${width ?? Math.round((Number(height) * 16) / 9)}x${height ?? Math.round((Number(width) * 9) / 16)}`;
  if (![...size.options].some((option) => option.value === given)) size.add(new Option(given));
  size.value = given;
}

/** Selects what is shown, under its own name if it is not in the list. @param {string} name */
function showName(name) {
  const listed = [...subject.options].find(({ value }) => value === name || value === `scenes/${name}`);
  if (!listed) control("own").textContent = name;
  (listed ?? /** @type {HTMLOptionElement} */ (document.getElementById("own"))).selected = true;
  document.title = `${name} - Tidemark`;
}

const viewer = createViewer(control("viewer"), {
  subject: scan ? { url: scan } : { app: query.get("app") || "splat" },
  gpu: query.get("gpu") !== "0",
  threads: number("threads"),
  time: number("time"),
  size: size.value,
  onOpen: showName,
  onBackend: (isGpu) => (backend.value = isGpu ? "gpu" : "cpu"),
});

subject.onchange = () => viewer.open(subject.value.includes("/") ? { url: subject.value } : { app: subject.value });
backend.onchange = () => viewer.set({ gpu: backend.value === "gpu" });
size.onchange = () => viewer.set({ size: size.value });
smooth.onchange = () => viewer.set({ smooth: smooth.checked });
control("open").onclick = () => files.click();
files.onchange = () => {
  if (files.files?.length) viewer.open({ files: new Map([...files.files].map((file) => [file.name, file])) });
  files.value = "";
};
// A drop that misses the viewer must not make the browser leave the page.
document.ondragover = document.ondrop = (event) => event.preventDefault();
