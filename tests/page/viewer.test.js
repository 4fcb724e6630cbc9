// What a viewer draws, on each backend and with each kind of subject.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { PNG } from "pngjs";
import { CUBE, PATIENCE_MS, SIZE, eventually, launch, native, psnr, serve, toucher, visit } from "./rig.js";

const [isolated, plain] = [await serve(), await serve("--no-isolation")];
const [withGpu, withoutGpu] = [await launch(true), await launch(false)];
/** `render --cameras` draws over black, and a viewer keeps its own. */
const BACKGROUND = ["--background", "07080F"];
const STILL = "time=2&w=240&h=160";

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
  await page.addInitScript(() => (WebAssembly.validate = () => false));
};

const MODES = [
  ["WebGPU", withGpu, `${isolated}embed.html?`, /wgpu · /],
  ["threads", withGpu, `${isolated}embed.html?gpu=0&threads=3`, /cpu · .*3 threads: as asked/s],
  ["not isolated", withoutGpu, `${plain}embed.html?gpu=0`, /1 thread: the page is not cross-origin isolated/],
  ["no relaxed SIMD", withoutGpu, `${isolated}embed.html?gpu=0&threads=2`, /2 threads/, withoutRelaxedSimd],
  ["no adapter", withoutGpu, `${isolated}embed.html?`, /one for each core.*not on WebGPU: .*adapter/s],
  [
    "a refused shader",
    withGpu,
    `${isolated}embed.html?`,
    /cpu · .*not on WebGPU: .*refused/s,
    inWorker(REFUSE_SHADERS),
  ],
  ["a lost device", withGpu, `${isolated}embed.html?`, /cpu · .*not on WebGPU: ./s, inWorker(LOSE_DEVICE)],
];

for (const [name, browser, url, label, before] of MODES) {
  test(name, async (t) => {
    const { page, resize, shows, says, drop, call } = await visit(t, browser, `${url}&app=core&${STILL}`, { before });
    await says(label);
    await shows("core", "--time", "2", ...SIZE);
    for (const app of ["scene", "water", "splat"]) {
      await call("open", { app });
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
    await call("set", { size: "" });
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
  const { shows, says, call } = await visit(t, withGpu, `${isolated}embed.html?app=core&${STILL}`, { before });
  for (const app of ["water", "splat", "scene"]) {
    await call("open", { app });
    await shows(app, "--time", "2", ...SIZE);
  }
  await says(/wgpu · .*fps/s);
});

test("P saves the picture", async (t) => {
  for (const backend of ["wgpu", "cpu"]) {
    const url = `${isolated}embed.html?app=scene&gpu=${Number(backend === "wgpu")}&threads=1&${STILL}`;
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
    const url = `${isolated}embed.html?gpu=0&threads=${threads}&scan=scenes/amphora.toml&${STILL}`;
    const { page, sees, says } = await visit(t, withoutGpu, url);
    const pixels = await sees("the amphora", (pixels) => psnr(pixels, expected) >= 45);
    assert.ok(pixels.equals((first ??= pixels)), `${threads} threads`);
    await says(`${Math.max(threads, 1)} thread`);
    await page.close();
  }
});

test("the backend changes while the scene stays, and hard pixels are hard", async (t) => {
  const { resize, sees, shows, says, call } = await visit(
    t,
    withGpu,
    `${isolated}embed.html?scan=my%20sog/meta.json&${STILL}`,
  );
  await shows("my sog", ...SIZE);
  await call("set", { gpu: false });
  await says("cpu · ");
  const small = await shows("my sog", ...SIZE);
  await call("set", { smooth: false });
  await resize(480, 320);
  const under = (at) => 4 * (Math.floor(at / 4 / 480 / 2) * 240 + Math.floor(((at >> 2) % 480) / 2)) + (at % 4);
  await sees("doubled pixels", (pixels) => pixels.every((byte, at) => byte === small[under(at)]));
});

test("keys step through the views of a camera file, named or dropped", async (t) => {
  const url = `${isolated}embed.html?gpu=0&scan=scan.ply&cameras=model/images.bin&${STILL}`;
  const { page, drop, shows, says } = await visit(t, withoutGpu, url);
  await says("view 1 of 3: 0");
  await shows("scan.ply", "--cameras", "model", "--views", "0", ...BACKGROUND);
  await page.locator(".stage").press("[");
  await says("view 3 of 3: 2");
  await shows("scan.ply", "--cameras", "model", "--views", "2", ...BACKGROUND);
  await page.keyboard.down("w");
  await says("left view 3 of 3");
  await page.keyboard.up("w");
  await drop("cameras.json", Buffer.from("[]"));
  await says("cameras.json: it lists no views");
  await drop("cameras.json", readFileSync("cameras.json"));
  await says("view 1 of 2: 1");
  await shows("scan.ply", "--cameras", "cameras.json", "--views", "1", ...BACKGROUND);
});

test("it follows pixel density, and a pinch zooms", async (t) => {
  const options = { deviceScaleFactor: 2, hasTouch: true };
  const { page, drop, sees, shows, says } = await visit(t, withGpu, `${isolated}embed.html?app=core&time=0`, options);
  await says("480x320");
  await drop("cube.toml", Buffer.from(CUBE));
  await shows("cube.toml", "--size", "480x320");
  const { send } = await toucher(page);
  await send("touchStart", [40, 80], [200, 80]);
  await send("touchMove", [80, 80], [160, 80]);
  await send("touchEnd");
  // One finger moves before the other, so the middle strays and comes back at another distance.
  const area = (pixels) => pixels.filter((red, at) => at % 4 === 0 && red > 60).length;
  const far = area(native("cube.toml", "--eye", "2,2,8", "--size", "480x320"));
  await sees("the cube at twice the distance", (pixels) => Math.abs(area(pixels) / far - 1) < 0.1);
});

test("a hidden tab rests, and so does a still view", async (t) => {
  const count = `{ const real = requestAnimationFrame; self.frames = 0; self.requestAnimationFrame = (it) => (self.frames++, real(it)) }`;
  const { page, says } = await visit(t, withoutGpu, `${isolated}embed.html?app=scene&threads=1`, {
    before: inWorker(count),
  });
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

for (const [name, server] of Object.entries({ isolated, plain })) {
  test(`frames and input go on while a scan's files are fetched, on the ${name} server`, async (t) => {
    const url = `${server}embed.html?gpu=0&threads=3&app=core&${STILL}`;
    const { page, drop, shows, says } = await visit(t, withoutGpu, url);
    await drop("cube.toml", Buffer.from(CUBE));
    await shows("cube.toml", ...SIZE);
    const { asked, release } = await holdBackImages(page);
    await page.evaluate(() => void self.viewer.open({ url: "my sog/meta.json" }));
    await asked();
    await page.mouse.move(100, 80);
    await page.mouse.down();
    await page.mouse.move(140, 80, { steps: 3 });
    await page.mouse.up();
    await shows("cube.toml", "--eye", "-4,1,1", ...SIZE);
    await says(/(Opening|Fetching) my sog/);
    release();
    await shows("my sog", ...SIZE);
  });
}

test("a load overtakes one that is downloading, which stops and is no refusal", { timeout: PATIENCE_MS }, async (t) => {
  writeFileSync("site/bare.html", `<div id="viewer"></div>`);
  const page = await withoutGpu.newPage();
  t.after(() => page.close());
  const { asked, requests } = await holdBackImages(page);
  const stopped = [];
  page.context().on("requestfailed", (request) => stopped.push(request.url()));
  await page.goto(`${isolated}bare.html`);
  await page.evaluate(async () => {
    const { createViewer } = await import("./tidemark.js");
    const complain = (it) => (self.complaint = String(it));
    const options = { gpu: false, threads: 2, subject: { app: "core" }, onRefused: complain, onError: complain };
    self.shown = createViewer(document.getElementById("viewer"), options);
    self.overtaken = self.shown.open({ url: "my sog/meta.json" });
  });
  await asked();
  assert.equal(await page.evaluate(() => self.shown.open({ url: "scan.ply" })), true);
  assert.deepEqual(await page.evaluate(async () => [await self.overtaken, self.complaint]), [false, undefined]);
  await eventually("the downloads stop", () => requests.every((url) => stopped.includes(url)));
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
    const { sees, says } = await visit(t, withoutGpu, `${server}embed.html?gpu=0&scan=meadow.toml&${STILL}`, {
      before,
    });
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
  const { shows } = await visit(t, withoutGpu, `${isolated}embed.html?gpu=0&scan=meadow.toml&budget=6000&${STILL}`, {
    before,
  });
  await shows("site/meadow.toml", "--budget", "6000", ...SIZE);
  assert.ok(!requests.some((url) => /meadow\/0_0|pebbles/.test(url)));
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
    const { page, shows } = await visit(t, withoutGpu, `${server}embed.html?scan=packed.gltf&${STILL}`);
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
