// Times the page's module for the survey, on one CPU thread of a worker in Chromium: in_wasm.mjs SUBJECT WxH:FRAMES...
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { chromium } from "playwright-core";

const QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";

/** Runs in the worker. @param {{ name: string, isFile: boolean, sizes: string[] }} job */
async function time({ name, isFile, sizes }) {
  /** @param {() => void} work */
  function milliseconds(work, times = 1) {
    const start = performance.now();
    for (let turn = 0; turn < times; turn++) work();
    return (performance.now() - start) / times;
  }
  /** @param {string} wanted */
  function find(wanted) {
    const request = new XMLHttpRequest();
    request.open("GET", `/files/${encodeURIComponent(wanted)}`, false);
    request.responseType = "blob";
    request.send();
    return request.status === 200 ? request.response : undefined;
  }
  const [main, began] = [isFile ? find(name) : undefined, performance.now()];
  const { importBindings, moduleUrl } = await import(`${location.origin}/module.js`);
  const { default: init, Host } = await importBindings();
  await init({ module_or_path: moduleUrl });
  let clock = 0;
  const host = new Host(1);
  const draw = () => host.draw((clock += 1000 / 60));
  /** @param {string} wanted */
  const findOnce = (wanted) => (wanted === name ? main : find(wanted));
  host.fix_size(sizes[0].split(":")[0]);
  const load = milliseconds(() => host.open(name, isFile ? findOnce : undefined, () => {}));
  draw();
  const start = performance.now() - began;
  const change = milliseconds(() => (host.set_backend(), draw()));
  // The browser's optimising compiler works in the background meanwhile.
  for (const end = performance.now() + 1500; performance.now() < end;) draw();
  const runs = sizes.map((text) => {
    const [size, frames] = text.split(":");
    host.fix_size(size);
    return [milliseconds(draw), milliseconds(draw, Number(frames))];
  });
  return { load, start, change, resizes: runs.map((run) => run[0]), frames: runs.map((run) => run[1]) };
}

const [subject, ...sizes] = process.argv.slice(2);
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: QUIET.split(" ") });
try {
  // Every request is answered from disk, so nothing is served.
  const context = await browser.newContext();
  await context.route("**", (route) => {
    const [, folder, name] = new URL(route.request().url()).pathname.split("/");
    const path = name ? join(dirname(subject), decodeURIComponent(name)) : join("target/web", folder);
    if (!folder) return route.fulfill({ contentType: "text/html", body: "" });
    return route.fulfill(statSync(path, { throwIfNoEntry: false })?.isFile() ? { path } : { status: 404 });
  });
  const page = await context.newPage();
  await page.goto("http://127.0.0.1/");
  const started = page.waitForEvent("worker");
  await page.evaluate(() => void Object.assign(window, { worker: new Worker("helper.js", { type: "module" }) }));
  const job = { name: basename(subject), isFile: /[./]/.test(subject), sizes };
  console.log(JSON.stringify(await (await started).evaluate(time, job)));
} finally {
  await browser.close();
}
