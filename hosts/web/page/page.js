// The page's controls, and its address, which follows them and the view.
import { isOnlyCameras } from "./cameras.js";
import { acceptDrops } from "./drop.js";
import { Address } from "./page-address.js";
import { createViewer } from "./tidemark.js";

/** @typedef {import("./tidemark.js").Subject} Subject */

/** Browsers limit how often an address may change. */
const WRITE_MS = 400;
/** A camera that turns by itself is followed for this long after input, and then left. */
const FOLLOW_MS = 1500;

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement & HTMLSelectElement} */ (document.getElementById(id));
const [list, backend, size, smooth, files] = ["subject", "backend", "size", "smooth", "files"].map(control);

let address = new Address();
/** The visitor's own files, for Back. An entry of the history has an index into them. @type {Subject[]} */
const ownSubjects = [];
/** The subject on show: its place in the list, and the axis that its file gives it. */
let shown = { index: -1, upAxis: /** @type {string | undefined} */ (undefined) };
/** While Back is opening a subject, the view is not yet the address's. */
let restoring = 0;
let [lastInput, writeTimer] = [-Infinity, 0];

/** Sets the controls as the address says, and gives those settings. */
function showSettings() {
  const settings = { gpu: address.gpu, size: address.size, smooth: address.smooth };
  if (![...size.options].some((option) => option.value === settings.size)) size.add(new Option(settings.size));
  size.value = settings.size;
  smooth.checked = settings.smooth;
  return settings;
}

/** Selects what is shown, under its own name if it is not in the list. @param {string} name */
function showName(name) {
  const listed = [...list.options].find(({ value }) => value === name || value === `scenes/${name}`);
  if (!listed) control("own").textContent = name;
  (listed ?? /** @type {HTMLOptionElement} */ (document.getElementById("own"))).selected = true;
  document.title = `${name} - Tidemark`;
  shown = { index: list.selectedIndex, upAxis: viewer.state?.upAxis };
  control("way-on").hidden = true;
  viewer.focus();
}

function showRefusal() {
  list.selectedIndex = shown.index;
  control("way-on").hidden = shown.index >= 0;
}

function writeAddress() {
  clearTimeout(writeTimer);
  writeTimer = 0;
  if (restoring > 0) return;
  // A view of the visitor's own files would mean nothing to anybody else.
  const isOwn = ownSubjects[history.state?.own];
  const ownUpAxis = address.start.upAxis ? undefined : shown.upAxis;
  if (viewer.state && !isOwn && lastInput > -Infinity) address.setView(viewer.state, ownUpAxis);
  history.replaceState(history.state, "", String(address));
}

function followView() {
  if (performance.now() < lastInput + FOLLOW_MS) writeTimer ||= window.setTimeout(writeAddress, WRITE_MS);
}

/** Each subject that opens is an entry of the history. @param {Subject} subject */
async function choose(subject) {
  writeAddress();
  restoring++;
  const hasOpened = await viewer.open(subject);
  restoring--;
  // Cameras alone leave the subject as it is.
  if (!hasOpened || isOnlyCameras(subject)) return;
  address.subject = subject;
  lastInput = -Infinity;
  history.pushState("files" in subject ? { own: ownSubjects.push(subject) - 1 } : null, "", String(address));
}

const viewer = createViewer(control("viewer"), {
  ...showSettings(),
  subject: { ...address.subject, ...address.start },
  threads: address.number("threads", 0, 64),
  budget: address.number("budget", 1, 4e9),
  memory: address.number("memory", 1, 4000),
  sameOrigin: true,
  label: true,
  controls: true,
  engaged: true,
  drop: false,
  onOpen: showName,
  onRefused: showRefusal,
  onChange: followView,
  onBackend: (isGpu) => (backend.value = isGpu ? "gpu" : "cpu"),
});
control("mistakes").textContent = [...address.mistakes].join(" ");
history.replaceState(null, "");

window.onpopstate = async () => {
  const before = address;
  address = new Address();
  const { gpu, ...settings } = showSettings();
  viewer.set({ ...settings, gpu: gpu === before.gpu ? undefined : gpu });
  lastInput = -Infinity;
  restoring++;
  await viewer.open({ ...(ownSubjects[history.state?.own] ?? address.subject), ...address.start });
  restoring--;
};

for (const type of ["pointerup", "wheel", "keyup"]) {
  control("viewer").addEventListener(type, () => ((lastInput = performance.now()), followView()), { passive: true });
}

list.onchange = () => choose(list.value.includes("/") ? { url: list.value } : { app: list.value });
backend.onchange = () => viewer.set({ gpu: (address.gpu = backend.value === "gpu") });
size.onchange = () => viewer.set({ size: (address.size = size.value) });
smooth.onchange = () => viewer.set({ smooth: (address.smooth = smooth.checked) });
document.forms[0].onchange = () => (writeAddress(), viewer.focus());
control("open").onclick = () => files.click();
files.onchange = () => {
  if (files.files?.length) choose({ files: new Map([...files.files].map((file) => [file.name, file])) });
  files.value = "";
};
files.oncancel = () => viewer.focus();
acceptDrops(document.body, async (dropped) => {
  try {
    await choose({ files: await dropped });
  } catch (error) {
    control("mistakes").textContent = /** @type {Error} */ (error).message;
  }
});
