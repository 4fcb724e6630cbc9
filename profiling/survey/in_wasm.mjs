// Times the page's module for the survey, in a worker in Chromium: in_wasm.mjs SUBJECT WxH:FRAMES...
// It draws on one CPU thread, or with TIDEMARK_BACKEND=wgpu on Chromium's software WebGPU.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { chromium } from "playwright-core";

const QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";

const WEBGPU = "--enable-unsafe-webgpu --enable-features=Vulkan --use-angle=swiftshader --use-vulkan=swiftshader";

/** Runs in the worker. @param {{ name: string, isFile: boolean, isGpu: boolean, sizes: string[] }} job */
async function time({ name, isFile, isGpu, sizes }) {
  /** @param {() => unknown} work */
  async function milliseconds(work, times = 1) {
    const start = performance.now();
    for (let turn = 0; turn < times; turn++) await work();
    return (performance.now() - start) / times;
  }
  /** @param {string} wanted */
  function find(wanted) {
    const request = new XMLHttpRequest();
    request.open("GET", wanted === "builtin:pebbles" ? "/pebbles.jpg" : `/files/${encodeURIComponent(wanted)}`, false);
    request.responseType = "blob";
    request.send();
    return request.status === 200 ? request.response : undefined;
  }
  const [main, began] = [isFile ? find(name) : undefined, performance.now()];
  const { findAddresses } = await import(`${location.origin}/assets.js`);
  const { addresses, importBindings } = await import(`${location.origin}/module.js`);
  const { loadContacts } = await import(`${location.origin}/contacts.js`);
  Object.assign(addresses, findAddresses());
  const { default: init, Gpu, Host, run_job } = await importBindings();
  await init({ module_or_path: addresses.module });
  let clock = 0;
  const host = new Host(1);
  // A frame is over when the queue that took it is idle.
  /** @type {{ onSubmittedWorkDone(): Promise<void> } | undefined} */
  let queue;
  if (isGpu) {
    const { prototype } = GPUQueue;
    const { submit } = prototype;
    prototype.submit = function (commands) {
      return submit.call((queue = this), commands);
    };
  }
  const draw = () => (host.draw((clock += 1000 / 60)), queue?.onSubmittedWorkDone());
  async function drawOnNewBackend() {
    host.set_backend(isGpu ? await Gpu.open(new OffscreenCanvas(1, 1)) : undefined);
    await draw();
  }
  /** @param {string} wanted */
  const findOnce = (wanted) => (wanted === name ? main : find(wanted));
  host.fix_size(sizes[0].split(":")[0]);
  const load = await milliseconds(async () => {
    host.start_load(0, name, !isFile);
    run_job(0, findOnce, () => {});
    if (host.needs_contacts()) await loadContacts();
    host.finish_load();
  });
  await drawOnNewBackend();
  const start = performance.now() - began;
  const change = await milliseconds(drawOnNewBackend);
  // The browser's optimising compiler works in the background meanwhile.
  for (const end = performance.now() + 1500; performance.now() < end;) await draw();
  const resizes = [];
  const frames = [];
  for (const [size, count] of sizes.map((text) => text.split(":"))) {
    host.fix_size(size);
    resizes.push(await milliseconds(draw));
    frames.push(await milliseconds(draw, Number(count)));
  }
  return { load, start, change, resizes, frames };
}

const isGpu = process.env.TIDEMARK_BACKEND === "wgpu";
const [subject, ...sizes] = process.argv.slice(2);
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: (isGpu ? `${QUIET} ${WEBGPU}` : QUIET).split(" ") });
try {
  // Every request is answered from disk, so nothing is served.
  const context = await browser.newContext();
  await context.route("**", (route) => {
    const [, folder, name = ""] = new URL(route.request().url()).pathname.split("/");
    const own = join("target/web", folder, name);
    const path = folder === "files" ? join(dirname(subject), decodeURIComponent(name)) : own;
    if (!folder) return route.fulfill({ contentType: "text/html", body: "" });
    return route.fulfill(statSync(path, { throwIfNoEntry: false })?.isFile() ? { path } : { status: 404 });
  });
  const page = await context.newPage();
  await page.goto("http://127.0.0.1/");
  const started = page.waitForEvent("worker");
  await page.evaluate(() => void Object.assign(window, { worker: new Worker("engine.js", { type: "module" }) }));
  const job = { name: basename(subject), isFile: /[./]/.test(subject), isGpu, sizes };
  console.log(JSON.stringify(await (await started).evaluate(time, job)));
} finally {
  await browser.close();
}
