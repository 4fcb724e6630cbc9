// The viewer in somebody else's site: input, failures, the API, the element, bundlers, other origins and Firefox.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, createReadStream, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";
import { PNG } from "pngjs";
import * as vite from "vite";
import { PATIENCE_MS, SIZE, eventually, launch, native, openPage, psnr, serve, toucher, visit } from "./rig.js";

const [isolated, plain, browser] = [await serve(), await serve("--no-isolation"), await launch(false)];
const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
const TYPES = { ".js": "text/javascript", ".html": "text/html", ".css": "text/css" };
const ELEMENT = `<tidemark-viewer id="viewer" src="/scan.ply" time="0" threads="2"></tidemark-viewer>`;
const SCRIPT = `<script type="module" src="/tidemark.js"></script>`;

/** Serves the site with these headers. `hear` may answer a request itself, and then returns true. */
async function serveWith(headers, hear = () => false) {
  const server = createServer(async (request, response) => {
    if (await hear(request, response)) return;
    const file = `site${decodeURIComponent(new URL(request.url, "file:").pathname)}`;
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return response.writeHead(404, headers).end();
    const own = { "Content-Type": TYPES[extname(file)] ?? "", "Content-Length": statSync(file).size };
    createReadStream(file).pipe(response.writeHead(200, { ...headers, ...own }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}

let pages = 0;
/** Writes a page, and gives its name. */
function write(body) {
  const name = `own-${pages++}.html`;
  writeFileSync(`site/${name}`, `<!doctype html><meta name="viewport" content="width=device-width">${body}`);
  return name;
}

/** A page in which `make(options)` gives a viewer. */
async function workshop(t, server = isolated, options = {}) {
  const page = await openPage(
    t,
    browser,
    server + write(`<div id="viewer" style="width: 240px; height: 160px"></div>`),
    options,
  );
  await page.evaluate(async () => {
    const { createViewer } = await import("/tidemark.js");
    self.make = (options) =>
      createViewer(document.getElementById("viewer"), { gpu: false, threads: 2, subject: { app: "core" }, ...options });
  });
  return page;
}

const LONG = `${SCRIPT}<button>Before</button><tidemark-viewer id="viewer" src="cube.toml" style="height: 300px"></tidemark-viewer><p style="height: 4000px">Text</p>`;
const eye = (page) => page.evaluate(() => self.viewer.viewer.state?.camera.eye.map((it) => Math.round(it * 100) / 100));
const hasMoved = (page) => page.waitForFunction(() => self.viewer.viewer.state?.moved);
const hasOpened = (page) => page.waitForFunction(() => self.viewer.viewer?.state);

test("the wheel and unused keys are the page's, and the viewer shows a ring but no figures", async (t) => {
  const page = await openPage(t, browser, plain + write(LONG));
  await hasOpened(page);
  const scrolls = async (by) => {
    const before = await page.evaluate(() => scrollY);
    await page.mouse.wheel(0, by);
    await page.waitForFunction((before) => scrollY !== before, before);
  };
  await page.mouse.move(200, 200);
  await scrolls(40);
  assert.deepEqual(await eye(page), [1, 1, 4]);

  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(".stage").evaluate((it) => getComputedStyle(it).outlineStyle), "solid");
  await page.evaluate(() => addEventListener("keydown", (it) => it.defaultPrevented && (self.taken += it.key)));
  await page.evaluate(() => (self.taken = ""));
  for (const key of "k/r7x") await page.keyboard.press(key);
  assert.equal(await page.evaluate(() => self.taken), "r");
  await page.keyboard.press("Escape");
  await scrolls(40);

  await page.mouse.click(200, 100);
  const before = await page.evaluate(() => scrollY);
  await page.mouse.wheel(0, 100);
  await page.waitForFunction(() => self.viewer.viewer.state.camera.eye[2] > 4.01);
  assert.equal(await page.evaluate(() => scrollY), before);
  assert.doesNotMatch(await page.locator(".stage").textContent(), /fps|thread|cpu/);
});

test("a finger scrolls the page until it taps the viewer or swipes across it", async (t) => {
  const phone = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
  const page = await openPage(t, browser, plain + write(LONG), phone);
  await hasOpened(page);
  const { swipe } = await toucher(page);
  await swipe([180, 250], [3, -60]);
  await page.waitForFunction(() => scrollY > 20);
  assert.deepEqual(await eye(page), [1, 1, 4]);

  await page.reload();
  await hasOpened(page);
  await page.evaluate(() => scrollTo(0, 0));
  await page.touchscreen.tap(180, 200);
  await page.locator(".stage.engaged").waitFor();
  await swipe([180, 250], [0, -30]);
  await page.waitForFunction(() => self.viewer.viewer.state.camera.eye[1] < 0.5);
  assert.equal(await page.evaluate(() => scrollY), 0);

  await page.touchscreen.tap(180, 600);
  await page.locator(".stage:not(.engaged)").waitFor();
  await page.evaluate(() => self.viewer.viewer.reset());
  await swipe([100, 200], [80, 3]);
  await hasMoved(page);
});

test("open always settles", { timeout: PATIENCE_MS }, async (t) => {
  const page = await workshop(t);
  const outcomes = await page.evaluate(async () => {
    const viewer = self.make({
      onOpen() {
        throw new Error("the site's own");
      },
    });
    const outcomes = [await viewer.open({ app: "scene" })];
    const bad = [undefined, null, "scan.ply", {}, { url: 7 }, { url: "http://[" }, { files: [] }, { app: () => {} }];
    for (const subject of [...bad, { files: new Map([["a.ply", "text"]]) }, { app: "core", time: -1 }])
      outcomes.push(await viewer.open(subject));
    outcomes.push(await viewer.open({ app: "core" }));
    const unfinished = [viewer.open({ app: "water" }), viewer.snapshot().catch(() => false)];
    viewer.destroy();
    return [...outcomes, ...(await Promise.all([...unfinished, viewer.open({ app: "core" })]))];
  });
  assert.deepEqual(outcomes, [true, ...Array(10).fill(false), true, false, false, false]);
  assert.deepEqual(page.errors.splice(0).map(String), Array(2).fill("Error: the site's own"));

  for (const [file, cause] of [
    [/\.wasm$/, /_bg.wasm is needed.*404/],
    [/engine.js$/, /worker did not start/],
  ]) {
    const server = await serveWith({}, (request, response) => file.test(request.url) && response.writeHead(404).end());
    const broken = await workshop(t, server);
    const twice = async () => {
      const viewer = self.make();
      return [await viewer.open({ app: "core" }), await viewer.open({ app: "core" })];
    };
    assert.deepEqual(await broken.evaluate(twice), [false, false]);
    assert.match(await broken.locator(".notice.failure").textContent(), cause);
  }
});

test("a bad size is told, and does not stick", async (t) => {
  const { page, call, says, shows } = await visit(t, browser, `${plain}embed.html?gpu=0&scan=cube.toml`);
  await shows("cube.toml", ...SIZE);
  await call("set", { size: "large" });
  await says("size: ");
  await call("set", { size: "240x160" });
  await page.locator(".notice").waitFor({ state: "hidden" });
  await shows("cube.toml", ...SIZE);
});

test("a site sets and reads the camera, the up axis and the clock, and picks and saves", async (t) => {
  const { page, call, shows } = await visit(t, browser, `${isolated}embed.html?gpu=0&threads=2&scan=cube.toml`);
  const state = () => page.evaluate(() => self.viewer.state);
  await call("setCamera", { eye: [0.8, 0, 3], target: [0.8, 0, 0] });
  await call("setCamera", { fov: 30 });
  await shows("cube.toml", "--eye", "0.8,0,3", "--target", "0.8,0,0", "--fov", "30", ...SIZE);
  assert.ok(Math.abs((await state()).camera.fov - 30) < 1e-9);
  const { point, depth, name } = await call("pick", 120, 80);
  assert.deepEqual([[...point, depth].map((it) => Math.round(it * 1000) + 0), name], [[800, 0, 500, 2500], "cube"]);
  assert.equal(await call("pick", 2, 2), undefined);
  await assert.rejects(call("setCamera", { eye: [1, 2] }), /three numbers/);
  await assert.rejects(call("setCamera", { eye: [1, NaN, 2] }), /eye/);
  await assert.rejects(call("setUpAxis", "x"), /y, -y, z or -z/);
  await call("reset");
  await shows("cube.toml", ...SIZE);

  await call("open", { app: "scene" });
  await call("setPaused", true);
  await call("setTime", 3);
  await shows("scene", "--time", "3", ...SIZE);
  assert.deepEqual([(await state()).time, (await state()).paused], [3, true]);

  await call("open", { url: "my sog/meta.json", time: 0 });
  await call("setUpAxis", "z");
  assert.equal((await state()).upAxis, "z");
  await shows("my sog", "--up-axis", "z", ...SIZE);
  await page.evaluate(() => (document.body.style.marginTop = "5000px"));
  const bytes = await page.evaluate(async () => [
    ...new Uint8Array(await (await self.viewer.snapshot()).arrayBuffer()),
  ]);
  writeFileSync("snapshot.png", Buffer.from(bytes));
  const expected = native("my sog", "--up-axis", "z", ...SIZE);
  assert.ok(psnr(PNG.sync.read(Buffer.from(bytes)).data, expected) >= 45);
  assert.ok(psnr(native("snapshot.png", "--search", "my sog"), expected) >= 45);
});

test("the module and signed scans come from another origin, with progress that never goes back", async (t) => {
  const isUnsigned = ({ url }) => /sog|meadow/.test(url) && !url.endsWith("?token=a%2Bb");
  const headers = { "Access-Control-Allow-Origin": "*" };
  const other = await serveWith(
    headers,
    (request, response) => isUnsigned(request) && response.writeHead(403, headers).end(),
  );
  for (const server of [isolated, plain]) {
    const body = `<body style="margin: 0"><div id="viewer" style="height: 9px"></div><script type="module">
      import { createViewer } from "${other}tidemark.js";
      self.parts = [];
      const subject = { url: "${other}my sog/meta.json?token=a%2Bb" };
      const onProgress = (part) => parts.push(part);
      self.viewer = createViewer(document.getElementById("viewer"), { subject, time: 0, threads: 2, size: "240x160", onProgress });
    </script>`;
    const { page, shows, sees, call, says } = await visit(t, browser, server + write(body));
    await shows("my sog", ...SIZE);
    const parts = (await page.evaluate(() => self.parts)).filter((part) => part >= 0);
    assert.deepEqual(
      parts,
      parts.toSorted((a, b) => a - b),
    );
    assert.ok(parts[0] < 1 && parts.at(-1) === 1, String(parts));

    const camera = { eye: [0, 0.6, 2.6], target: [0, 0, 0], fov: 70 };
    assert.ok(await call("open", { url: `${other}meadow/lod-meta.json?token=a%2Bb`, upAxis: "-y", camera }));
    const exact = native("meadow", "--eye", "0,0.6,2.6", "--target", "0,0,0", "--fov", "70", ...SIZE);
    await sees("the exact meadow", (pixels) => psnr(pixels, exact) >= 45);
    assert.ok(!(await call("open", { url: `${server === plain ? isolated : plain}scan.ply` })));
    await says("CORS");
  }
});

test("it fills a flex, a min-height and a scaled container", async (t) => {
  const page = await workshop(t, plain);
  for (const style of [
    "display: flex; align-items: center; width: 240px; height: 160px",
    "width: 240px; min-height: 160px",
    "position: absolute; display: grid; width: 240px; min-height: 160px; transform: scale(0.5) translate(70px, 90px)",
  ]) {
    const [bytes, hit] = await page.evaluate(async (style) => {
      const element = document.getElementById("viewer");
      element.style = style;
      const viewer = self.make({ subject: { url: "cube.toml" } });
      const png = await viewer.snapshot();
      const { left, top, width, height } = element.getBoundingClientRect();
      const hit = await viewer.pick(left + 0.66 * width, top + 0.55 * height);
      viewer.destroy();
      return [[...new Uint8Array(await png.arrayBuffer())], hit];
    }, style);
    assert.ok(psnr(PNG.sync.read(Buffer.from(bytes)).data, native("cube.toml", ...SIZE)) >= 45, style);
    assert.equal(hit?.name, "cube", style);
  }
});

test("the element shows its poster, starts when it is near or clicked, and follows its attributes", async (t) => {
  writeFileSync("site/poster.png", PNG.sync.write({ width: 8, height: 8, data: native("core", "--size", "8x8") }));
  const body = `${SCRIPT}<tidemark-viewer id="click" loading="click" poster="poster.png" src="cube.toml"></tidemark-viewer>
    <p style="height: 4000px"></p><tidemark-viewer id="lazy" app="core"></tidemark-viewer>`;
  const requests = [];
  const before = (page) => page.context().on("request", (request) => requests.push(request.url()));
  const page = await openPage(t, browser, plain + write(body), { before });
  await page.locator("#click img").waitFor();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  assert.ok(!requests.some((url) => /wasm|engine|toml/.test(url)));
  await page.getByText("View in 3D").first().click();
  await page.locator("#click img").waitFor({ state: "hidden" });
  assert.equal(await page.locator(".stage").count(), 1);

  const next = (type, change) =>
    page.evaluate(
      ([type, change]) =>
        new Promise((resolve) => {
          self.lazy.addEventListener(type, ({ detail }) => resolve(detail), { once: true });
          self.lazy.scrollIntoView();
          if (change) self.lazy.setAttribute(...change);
        }),
      [type, change],
    );
  assert.deepEqual(await next("load"), { name: "core" });
  assert.deepEqual(await next("load", ["src", "my sog/meta.json"]), { name: "my sog" });
  assert.match((await next("error", ["src", "absent.spz"])).message, /404/);
  await page.evaluate(() => self.lazy.setAttribute("eye", "0 0 9"));
  await page.waitForFunction(() => Math.abs(self.lazy.viewer.state.camera.eye[2] - 9) < 1e-6);
  await page.evaluate(() => [self.click, self.lazy].forEach((it) => it.remove()));
  await eventually("the workers end", () => page.workers().length === 0);
});

test("the manual's example works", async (t) => {
  const manual = readFileSync(new URL("../../docs/web.md", import.meta.url), "utf8");
  const example = /```html\n(.*?)\n```/s.exec(manual)[1];
  const { sees } = await visit(t, browser, plain + write(example.replace("my-scan.spz", "scan.ply")), {
    keepsSize: true,
  });
  await sees("the scan", (pixels) => pixels.filter((byte) => byte > 100 && byte < 255).length > 3000);
});

test("it works under a strict Content-Security-Policy", async (t) => {
  const policy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'";
  const server = await serveWith({ ...ISOLATION, "Content-Security-Policy": policy });
  const before = (page) =>
    page.addInitScript(() => addEventListener("securitypolicyviolation", (it) => reportError(it.violatedDirective)));
  const { page, shows } = await visit(t, browser, server + write(SCRIPT + ELEMENT), { before });
  await shows("scan.ply", ...SIZE);
  await page.evaluate(() => self.viewer.viewer.open({ url: "scenes/amphora.toml", time: 1 }));
  await shows("site/scenes/amphora.toml", "--time", "1", ...SIZE);
});

test("the packed tarball works in Vite and esbuild", async (t) => {
  const source = fileURLToPath(new URL("../../hosts/web", import.meta.url));
  const options = { cwd: resolve("app"), encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] };
  mkdirSync("app");
  writeFileSync("app/package.json", "{}");
  const tarball = execFileSync("npm", ["pack", "--ignore-scripts", source], options).trim();
  execFileSync("npm", ["install", "--offline", "--no-audit", `./${tarball}`], options);
  execFileSync(process.execPath, ["--input-type=module", "-e", `import "tidemark"`], options);
  writeFileSync("app/main.js", `import "tidemark";`);
  writeFileSync("app/index.html", `<!doctype html><script type="module" src="./main.js"></script>${ELEMENT}`);
  await vite.build({ root: "app", base: "/vite/", logLevel: "error", build: { outDir: "../site/vite" } });
  await esbuild.build({ entryPoints: ["app/main.js"], bundle: true, outdir: "site/esbuild" });
  cpSync("app/node_modules/tidemark/dist", "site/esbuild/tidemark", { recursive: true });
  writeFileSync(
    "site/esbuild/index.html",
    `<!doctype html><script src="main.js"></script>${ELEMENT.replace(" ", ` base="tidemark" `)}`,
  );
  const developing = await vite.createServer({
    root: "app",
    publicDir: "../site",
    logLevel: "error",
    server: { host: "127.0.0.1", port: 0 },
  });
  t.after(() => developing.close());
  await developing.listen();

  for (const url of [`${isolated}vite/`, `${isolated}esbuild/`, developing.resolvedUrls.local[0]]) {
    const { page, shows } = await visit(t, browser, url);
    await shows("scan.ply", ...SIZE);
    // This scene needs the bed and the contact solver too.
    await page.evaluate(() => self.viewer.viewer.open({ url: "/scenes/amphora.toml", time: 1 }));
    await shows("site/scenes/amphora.toml", "--time", "1", ...SIZE);
    await page.close();
  }
});

test("publish writes a site that streams its subject from the view given", async (t) => {
  const view = ["--eye", "0,0.6,2.6", "--target", "0,0,0", "--fov", "70"];
  execFileSync(process.env.TIDEMARK, ["publish", "meadow", "-o", "site/client", ...view]);
  assert.ok(existsSync("site/client/scans/0/lod-meta.json"));
  const viewport = { width: 240, height: 160 };
  const { page, sees } = await visit(t, browser, `${plain}client/`, { viewport, keepsSize: true });
  const [published, original] = [native("site/client/scene.toml", ...SIZE), native("meadow", ...view, ...SIZE)];
  assert.ok(psnr(published, original) >= 35);
  await sees("the published view", (pixels) => psnr(pixels, published) >= 45);
  assert.equal(await page.title(), "meadow");
});

for (const [name, headers] of Object.entries({ "with threads": ISOLATION, "without threads": {} })) {
  test(`Firefox draws on the CPU, ${name}`, async (t) => {
    const pictures = [];
    const server = await serveWith(headers, async (request, response) => {
      if (request.method === "POST" && request.url === "/")
        return pictures.push(await buffer(request)) && response.end();
    });
    const body = `<div id="viewer" style="width: 240px; height: 160px"></div><script type="module">
      import { createViewer } from "/tidemark.js";
      const post = (body) => fetch("/", { method: "POST", body });
      const options = { subject: { app: "core" }, gpu: false, threads: 2, time: 1, onError: (it) => post(it.message) };
      const viewer = createViewer(document.getElementById("viewer"), options);
      for (const url of ["my sog/meta.json", "scenes/amphora.toml"]) {
        await viewer.open({ url });
        await post(await viewer.snapshot());
      }
    </script>`;
    const profile = resolve(`firefox ${name}`);
    mkdirSync(profile);
    // Whatever else it would call goes to this server as its proxy, and no further.
    const { hostname, port } = new URL(server);
    const proxy = {
      type: 1,
      http: hostname,
      http_port: Number(port),
      ssl: hostname,
      ssl_port: Number(port),
      failover_direct: false,
      allow_bypass: false,
    };
    const lines = Object.entries(proxy).map(([key, it]) => `user_pref("network.proxy.${key}", ${JSON.stringify(it)});`);
    writeFileSync(`${profile}/user.js`, lines.join("\n"));
    const line = ["--headless", "--no-remote", "--profile", profile, server + write(body)];
    const firefox = spawn("firefox-esr", line, { stdio: "ignore", env: { ...process.env, HOME: profile } });
    t.after(() => firefox.kill() && once(firefox, "exit"));
    for (const [index, subject] of ["my sog", "site/scenes/amphora.toml"].entries()) {
      await eventually(`Firefox has drawn ${subject}`, () => pictures.length > index);
      assert.equal(pictures[index].toString("latin1", 1, 4), "PNG", String(pictures[index]));
      assert.ok(psnr(PNG.sync.read(pictures[index]).data, native(subject, "--time", "1", ...SIZE)) >= 45, subject);
    }
  });
}
