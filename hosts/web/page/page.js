// The page's controls and its query.
import { createViewer } from "./tidemark.js";

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement & HTMLSelectElement} */ (document.getElementById(id));
const [subject, backend, size, smooth, files] = ["subject", "backend", "size", "smooth", "files"].map(control);

const query = new URLSearchParams(location.search);
/** A number that is out of its range is left out, and the bar says so. @param {string} name @param {number} least @param {number} most */
function number(name, least, most) {
  const value = query.get(name) ? Number(query.get(name)) : undefined;
  if (value === undefined || (value >= least && value <= most)) return value;
  control("mistakes").append(`${name} must be from ${least} to ${most}. `);
}
const [scan, width, height] = [query.get("scan"), number("w", 1, 4096), number("h", 1, 4096)];

if (width !== undefined || height !== undefined) {
  const sides = [width ?? Math.min((Number(height) * 16) / 9, 4096), height ?? (Number(width) * 9) / 16];
  const given = sides.map(Math.round).join("x");
  if (![...size.options].some((option) => option.value === given)) size.add(new Option(given));
  size.value = given;
}

let shownIndex = -1;

/** Selects what is shown, under its own name if it is not in the list. @param {string} name */
function showName(name) {
  const listed = [...subject.options].find(({ value }) => value === name || value === `scenes/${name}`);
  if (!listed) control("own").textContent = name;
  (listed ?? /** @type {HTMLOptionElement} */ (document.getElementById("own"))).selected = true;
  document.title = `${name} - Tidemark`;
  shownIndex = subject.selectedIndex;
  viewer.focus();
}

const viewer = createViewer(control("viewer"), {
  subject: scan ? { url: scan, cameras: query.get("cameras") || undefined } : { app: query.get("app") || "splat" },
  gpu: query.get("gpu") !== "0",
  threads: number("threads", 0, 64),
  time: number("time", 0, 1e9),
  budget: number("budget", 1, 4e9),
  memory: number("memory", 1, 4000),
  size: size.value,
  onOpen: showName,
  onRefused: () => (subject.selectedIndex = shownIndex),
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
