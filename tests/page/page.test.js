import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { PNG } from "pngjs";
import { PATIENCE_MS, eventually, launch, native, psnr, serve, visit } from "./rig.js";

const [isolated, plain] = [await serve(), await serve("--no-isolation")];
const [withGpu, withoutGpu] = [await launch(true), await launch(false)];
const SIZE = ["--size", "240x160"];
const STILL = "time=2&w=240&h=160";
const CUBE = `version = 1
camera = { eye = [1, 1, 4], target = [0, 0, 0], fov = 45, controls = 'undamped-orbit' }
[[entity]]
shape = 'box'
colour = 'ff8000'
position = [0.8, 0, 0]`;
writeFileSync("cube.toml", CUBE);

/** Runs a script in the engine's worker, before its own. */
const inWorker = (script) => (page) =>
  page.context().route("**/engine.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `${script};${await response.text()}` });
  });
const REFUSE_SHADERS = `{ const real = GPUDevice.prototype.createShaderModule;
  GPUDevice.prototype.createShaderModule = function () { return real.call(this, { code: "refused" }); } }`;
const LOSE_DEVICE = `{ const real = GPUAdapter.prototype.requestDevice, submit = GPUQueue.prototype.submit;
  let device, submissions = 0;
  GPUAdapter.prototype.requestDevice = async function (it) { return (device = await real.call(this, it)); };
  GPUQueue.prototype.submit = function (it) { submit.call(this, it); if (++submissions === 5) device.destroy(); } }`;
// Firefox sees that a mapping is ready at the next submission, or on a 100 ms timer. This one has no timer.
const DEFER_MAPPING = `{ const real = GPUBuffer.prototype.mapAsync, submit = GPUQueue.prototype.submit, ready = [];
  GPUBuffer.prototype.mapAsync = function (...range) {
    return real.apply(this, range).then(() => new Promise((resolve) => ready.push(resolve))); };
  GPUQueue.prototype.submit = function (it) { submit.call(this, it); ready.splice(0).forEach((resolve) => resolve()); } }`;

const withoutRelaxedSimd = async (page) => {
  await page.context().route("**/*relaxed*", (route) => route.abort());
  await page.context().route("**/module.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `WebAssembly.validate = () => false;${await response.text()}` });
  });
};

const MODES = [
  ["WebGPU", withGpu, `${isolated}?`, /wgpu · /],
  ["threads", withGpu, `${isolated}?gpu=0&threads=3`, /cpu · .*3 threads: as asked/s],
  ["not isolated", withoutGpu, `${plain}?gpu=0`, /1 thread: the page is not cross-origin isolated/],
  ["no relaxed SIMD", withoutGpu, `${isolated}?gpu=0&threads=2`, /2 threads/, withoutRelaxedSimd],
  ["no adapter", withoutGpu, `${isolated}?`, /one for each core.*not on WebGPU: .*adapter/s],
  ["a refused shader", withGpu, `${isolated}?`, /cpu · .*not on WebGPU: .*refused/s, inWorker(REFUSE_SHADERS)],
  ["a lost device", withGpu, `${isolated}?`, /cpu · .*not on WebGPU: ./s, inWorker(LOSE_DEVICE)],
];

for (const [name, browser, url, label, before] of MODES) {
  test(name, async (t) => {
    const { page, resize, shows, says, drop } = await visit(t, browser, `${url}&app=core&${STILL}`, { before });
    await says(label);
    await shows("core", "--time", "2", ...SIZE);
    for (const app of ["scene", "water", "splat"]) {
      await page.selectOption("#subject", app);
      await shows(app, "--time", "2", ...SIZE);
    }
    const scan = readFileSync("scan.ply");
    await drop("scan.ply", scan);
    await shows("scan.ply", ...SIZE);
    await drop("<img src=x>.ply", scan.subarray(0, 2000));
    await says("<img src=x>.ply: the file is cut off");
    await shows("scan.ply", ...SIZE);

    await drop("cube.toml", Buffer.from(CUBE));
    await shows("cube.toml", ...SIZE);
    await page.mouse.move(100, 80);
    await page.mouse.down();
    await page.mouse.move(140, 80, { steps: 3 });
    await page.mouse.up();
    await shows("cube.toml", "--eye", "-4,1,1", ...SIZE);
    await page.selectOption("#size", "");
    await resize(150, 200);
    await shows("cube.toml", "--eye", "-4,1,1", "--size", "150x200");
    await page.keyboard.press("r");
    await shows("cube.toml", "--size", "150x200");
    await says(label);
    await says(/\d fps · [\d.]+ ms/);
  });
}

test("frames keep coming where only a submission completes a mapping", async (t) => {
  const before = inWorker(DEFER_MAPPING);
  const { page, shows, says } = await visit(t, withGpu, `${isolated}?app=core&${STILL}`, { before });
  for (const app of ["water", "splat", "scene"]) {
    await page.selectOption("#subject", app);
    await shows(app, "--time", "2", ...SIZE);
  }
  await says(/wgpu · .*fps/s);
});

test("P saves the picture", async (t) => {
  for (const backend of ["wgpu", "cpu"]) {
    const url = `${isolated}?app=scene&gpu=${Number(backend === "wgpu")}&threads=1&${STILL}`;
    const { page, shows, says } = await visit(t, withGpu, url);
    await says(`${backend} · `);
    const shown = await shows("scene", "--time", "2", ...SIZE);
    const [download] = await Promise.all([page.waitForEvent("download"), page.locator(".stage").press("p")]);
    assert.ok(psnr(PNG.sync.read(readFileSync(await download.path())).data, shown) >= 45, backend);
    await page.close();
  }
});

test("any number of workers gives the same bytes", async (t) => {
  const expected = native("site/scenes/amphora.toml", "--time", "2", ...SIZE);
  let first;
  for (const threads of [0, 1, 3, 7, 8]) {
    const url = `${isolated}?gpu=0&threads=${threads}&scan=scenes/amphora.toml&${STILL}`;
    const { page, sees, says } = await visit(t, withoutGpu, url);
    const pixels = await sees("the amphora", (pixels) => psnr(pixels, expected) >= 45);
    assert.ok(pixels.equals((first ??= pixels)), `${threads} threads`);
    await says(`${Math.max(threads, 1)} thread`);
    await page.close();
  }
});

test("the backend changes while the scene stays, and hard pixels are hard", async (t) => {
  const { page, resize, sees, shows, says } = await visit(t, withGpu, `${isolated}?scan=my%20sog/meta.json&${STILL}`);
  await shows("my sog", ...SIZE);
  await page.selectOption("#backend", "cpu");
  await says("cpu · ");
  const small = await shows("my sog", ...SIZE);
  await page.uncheck("#smooth");
  await resize(480, 320);
  const under = (at) => 4 * (Math.floor(at / 4 / 480 / 2) * 240 + Math.floor(((at >> 2) % 480) / 2)) + (at % 4);
  await sees("doubled pixels", (pixels) => pixels.every((byte, at) => byte === small[under(at)]));
});

test("keys step through the views of a camera file, named or dropped", async (t) => {
  const url = `${isolated}?gpu=0&scan=scan.ply&cameras=model/images.bin&${STILL}`;
  const { page, drop, shows, says } = await visit(t, withoutGpu, url);
  await says("view 1 of 3: 0");
  await shows("scan.ply", "--cameras", "model", "--views", "0");
  await page.locator(".stage").press("[");
  await says("view 3 of 3: 2");
  await shows("scan.ply", "--cameras", "model", "--views", "2");
  await page.keyboard.down("w");
  await says("left view 3 of 3");
  await page.keyboard.up("w");
  await drop("cameras.json", Buffer.from("[]"));
  await says("cameras.json: it lists no views");
  await drop("cameras.json", readFileSync("cameras.json"));
  await says("view 1 of 2: 1");
  await shows("scan.ply", "--cameras", "cameras.json", "--views", "1");
});

test("it follows pixel density, and a pinch zooms", async (t) => {
  const options = { deviceScaleFactor: 2, hasTouch: true };
  const { page, drop, sees, shows, says } = await visit(t, withGpu, `${isolated}?app=core&time=0`, options);
  await says("480x320");
  await drop("cube.toml", Buffer.from(CUBE));
  await shows("cube.toml", "--size", "480x320");
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...xs) =>
    session.send("Input.dispatchTouchEvent", { type, touchPoints: xs.map((x, id) => ({ x, y: 80, id })) });
  await touch("touchStart", 40, 200);
  await touch("touchMove", 80, 160);
  await touch("touchEnd");
  // One finger moves before the other, so the middle outliers and comes back at another distance.
  const area = (pixels) => pixels.filter((red, at) => at % 4 === 0 && red > 60).length;
  const far = area(native("cube.toml", "--eye", "2,2,8", "--size", "480x320"));
  await sees("the cube at twice the distance", (pixels) => Math.abs(area(pixels) / far - 1) < 0.1);
});

test("a hidden tab rests, and so does a still view", async (t) => {
  const count = `{ const real = requestAnimationFrame; self.frames = 0; self.requestAnimationFrame = (it) => (self.frames++, real(it)) }`;
  const { page, says } = await visit(t, withoutGpu, `${isolated}?app=scene&threads=1`, { before: inWorker(count) });
  await says("fps");
  const hide = (value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  // Counts the frames that the engine asks for, while the display makes ten.
  const asked = () =>
    page.workers()[0].evaluate(async () => {
      const before = self.frames;
      for (let frame = 0; frame < 10; frame++) await new Promise(self.requestAnimationFrame);
      return self.frames - before - 10;
    });
  await page.evaluate(hide, true);
  await asked();
  assert.equal(await asked(), 0);
  await page.evaluate(hide, false);
  assert.ok((await asked()) > 0);
  await page.locator(".stage").press("Space");
  for (let tries = 0; (await asked()) > 0; tries++) assert.ok(tries < 500, "a paused scene comes to rest");
});

/** Holds back the images of "my sog" until `release`. `asked` waits for the first request, and `requests` lists them. */
async function holdBackImages(page) {
  const requests = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.context().route(/my%20sog\/(?!meta\.json)/, async (route) => {
    requests.push(route.request().url());
    await released;
    await route.continue();
  });
  const asked = () => eventually("an image is asked for", () => requests.length > 0);
  return { asked, release, requests };
}

/** Opens a file that is not in the page's list. */
async function choose(page, url) {
  await page.locator("#subject").evaluate((list, url) => list.add(new Option(url)), url);
  await page.selectOption("#subject", url);
}

for (const threads of [1, 3]) {
  test(`frames and input go on while a file is read, with threads=${threads}`, async (t) => {
    const url = `${isolated}?gpu=0&threads=${threads}&app=core&${STILL}`;
    const { page, drop, shows, says } = await visit(t, withoutGpu, url);
    await drop("cube.toml", Buffer.from(CUBE));
    await shows("cube.toml", ...SIZE);
    const { asked, release } = await holdBackImages(page);
    await choose(page, "my%20sog/meta.json");
    await asked();
    await page.mouse.move(100, 80);
    await page.mouse.down();
    await page.mouse.move(140, 80, { steps: 3 });
    await page.mouse.up();
    await shows("cube.toml", "--eye", "-4,1,1", ...SIZE);
    await says("Opening meta.json");
    release();
    await shows("my sog", ...SIZE);
  });
}

test("a load overtakes one that waits for a file, which then fetches no more", { timeout: PATIENCE_MS }, async (t) => {
  writeFileSync("site/bare.html", `<div id="viewer"></div>`);
  const page = await withoutGpu.newPage();
  t.after(() => page.close());
  const { asked, release, requests } = await holdBackImages(page);
  await page.goto(`${isolated}bare.html`);
  await page.evaluate(async () => {
    const { createViewer } = await import("./tidemark.js");
    self.shown = createViewer(document.getElementById("viewer"), { gpu: false, threads: 2, subject: { app: "core" } });
    self.overtaken = self.shown.open({ url: "my sog/meta.json" });
  });
  await asked();
  assert.equal(await page.evaluate(() => self.shown.open({ url: "scan.ply" })), true);
  release();
  assert.equal(await page.evaluate(() => self.overtaken), false);
  assert.equal(requests.length, 1);
});

writeFileSync(
  "site/meadow.toml",
  `version = 1
camera = { eye = [0, 0.6, 2.6], target = [0, 0, 0], fov = 70 }
[[entity]]
scan = 'meadow/lod-meta.json'`,
);

for (const [name, server] of Object.entries({ isolated, plain })) {
  test(`a place streams past a slow part and a missing one, on the ${name} server`, async (t) => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    let isMissing = true;
    const requests = [];
    const before = async (page) => {
      page.context().on("request", (request) => requests.push(request.url()));
      await page.context().route("**/0_0/meta.json", (route) => released.then(() => route.continue()));
      await page
        .context()
        .route("**/0_1/sh0", (route) => (isMissing ? route.fulfill({ status: 404 }) : route.continue()));
    };
    const { sees, says } = await visit(t, withoutGpu, `${server}?gpu=0&scan=meadow.toml&${STILL}`, { before });
    const exact = native("site/meadow.toml", ...SIZE);
    await says(/0_1.*no such file/);
    await sees("the coarser levels", (pixels) => psnr(pixels, exact) > 26 && psnr(pixels, exact) < 45);
    assert.match(
      requests.find((url) => /meadow\/\d/.test(url)),
      /meadow\/3_0/,
    );
    isMissing = false;
    release();
    await sees("the exact picture", (pixels) => psnr(pixels, exact) >= 50);
  });
}

test("a small budget leaves far detail undownloaded", async (t) => {
  const requests = [];
  const before = (page) => page.context().on("request", (request) => requests.push(request.url()));
  const { shows } = await visit(t, withoutGpu, `${isolated}?gpu=0&scan=meadow.toml&budget=6000&${STILL}`, { before });
  await shows("site/meadow.toml", "--budget", "6000", ...SIZE);
  assert.ok(!requests.some((url) => /meadow\/0_0|pebbles/.test(url)));
});

test("a bed of the user's own outlasts its load", async (t) => {
  const scene = "version = 1\nbed = 'bed.png'\n[water]\n[[entity]]\nscan = 'scan.ply'";
  writeFileSync("pond.toml", scene);
  writeFileSync("bed.png", PNG.sync.write({ width: 64, height: 64, data: native("core", "--size", "64x64") }));
  const { page, says } = await visit(t, withoutGpu, `${isolated}?app=core&threads=1&${STILL}`);
  await page.setInputFiles("#files", ["pond.toml", "bed.png", "scan.ply"]);
  await page.waitForFunction(() => document.title.startsWith("pond.toml"));
  await page.keyboard.press("u");
  await says("the up axis is");
});

test("scan fetches from the page's own origin only", async (t) => {
  const requests = [];
  const before = (page) => page.context().on("request", (request) => requests.push(request.url()));
  const { says } = await visit(t, withoutGpu, `${isolated}?scan=${plain}scan.ply`, { before });
  await says("own origin");
  assert.ok(requests.length > 3 && requests.every((url) => url.startsWith(isolated)));
  await (await visit(t, withoutGpu, `${isolated}?scan=<b>none</b>.ply`)).says("b>.ply: the server answers 404");
  await (await visit(t, withoutGpu, `${isolated}?app=<b>none</b>`)).says("<b>none</b>: no such app");
});

test("a picture opens with the scan that it names, and slips leave the controls true", async (t) => {
  const { page, shows, says } = await visit(t, withoutGpu, `${isolated}?app=core&time=-1&threads=0&w=240&h=160`);
  assert.match(await page.textContent("output"), /time must be/);
  writeFileSync("still.toml", "version = 1\ncamera.eye = [3, 1, 2]\n[[entity]]\nscan = 'scan.ply'");
  execFileSync(process.env.TIDEMARK, ["render", "still.toml", "-o", "still.png", ...SIZE]);
  await page.setInputFiles("#files", ["scan.ply", "still.png"]);
  await shows("still.png");
  await page.keyboard.press("h");
  await says("reset the view");
  await page.context().route("**/table.toml", (route) => route.fulfill({ status: 404 }));
  await page.selectOption("#subject", "scenes/table.toml");
  await says("answers 404");
  assert.equal(await page.inputValue("#subject"), "still.png");
});

test("another page embeds it in five lines", async (t) => {
  const manual = readFileSync(new URL("../../docs/web.md", import.meta.url), "utf8");
  const example = /```html\n(.*?)\n```/s.exec(manual)[1];
  assert.equal(example.split("\n").length, 5);
  writeFileSync("site/own.html", example.replace("my-scan.spz", "scan.ply").replace(/ style=".*?"/, ""));
  const { says, sees } = await visit(t, withoutGpu, `${plain}own.html`);
  await says("fps");
  await sees("the scan", (pixels) => pixels.filter((byte) => byte > 100 && byte < 255).length > 3000);
});

test("the server serves nothing outside its folder", async () => {
  symlinkSync("../cube.toml", "site/link.toml");
  const { port } = new URL(isolated);
  const status = async (path, headers) =>
    (await once(get({ host: "127.0.0.1", port, path, headers }), "response"))[0].resume().statusCode;
  assert.equal(await status("/scan.ply"), 200);
  for (const path of [
    "/../cube.toml",
    "/%2e%2e/cube.toml",
    "/..%2fcube.toml",
    `/${process.cwd()}/cube.toml`,
    "/link.toml",
  ]) {
    assert.equal(await status(path), 404, path);
  }
  assert.equal(await status("/scan.ply", { host: "another.example" }), 404);
});

test("the decoders are fetched for a model that needs them", async (t) => {
  // A triangle, and then its indices as a meshopt sequence.
  const corners = Buffer.from(new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0]).buffer);
  const data = Buffer.concat([corners, Buffer.from([0xd1, 0, 4, 4, 0, 0, 0, 0])]);
  const packed = { buffer: 0, byteOffset: 36, byteLength: 8, byteStride: 4, count: 3, mode: "INDICES" };
  const model = JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, indices: 1 }] }],
    accessors: [
      { bufferView: 0, componentType: 5126, count: 3, type: "VEC3" },
      { bufferView: 1, componentType: 5125, count: 3, type: "SCALAR" },
    ],
    bufferViews: [
      { buffer: 0, byteLength: 36 },
      { buffer: 1, byteLength: 12, extensions: { EXT_meshopt_compression: packed } },
    ],
    buffers: [{ byteLength: 44, uri: `data:;base64,${data.toString("base64")}` }, { byteLength: 12 }],
  });
  writeFileSync("site/packed.gltf", model);
  for (const server of [isolated, plain]) {
    const { page, shows } = await visit(t, withoutGpu, `${server}?scan=packed.gltf&${STILL}`);
    await shows("site/packed.gltf", "--time", "2", ...SIZE);
    await page.close();
  }
});

test("the download is at most 1.5 MB gzipped", () => {
  const folder = process.env.TIDEMARK_PAGE;
  const files = readdirSync(folder).filter((name) => /\.(html|css|js|wasm)$/.test(name));
  // A browser fetches one of the two builds.
  for (const other of [/^tidemark_web_relaxed/, /^tidemark_web(_bg)?\./]) {
    const sizes = files
      .filter((name) => !other.test(name))
      .map((name) => gzipSync(readFileSync(`${folder}/${name}`)).length);
    const bytes = sizes.reduce((sum, size) => sum + size);
    assert.ok(bytes > 1000000 && bytes <= 1500000, `${bytes} bytes`);
  }
});
