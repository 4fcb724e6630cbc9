// Servers, browsers and pictures. The working folder holds scans and their cameras, and may be written to.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";

const QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
// With any of these missing the canvas stays blank, though WebGPU reports success.
const WEBGPU = "--enable-unsafe-webgpu --enable-features=Vulkan --use-vulkan=swiftshader --use-angle=swiftshader";
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 120000);

cpSync(process.env.TIDEMARK_PAGE, "site", { recursive: true });
cpSync(new URL("embed.html", import.meta.url), "site/embed.html");
cpSync("scan.ply", "site/scan.ply");
cpSync("model", "site/model", { recursive: true });
cpSync("meadow", "site/meadow", { recursive: true });
cpSync("my sog", "site/my sog", { recursive: true });

export async function serve(...options) {
  const server = spawn(process.env.TIDEMARK_XTASK, ["serve", "site", "--port", "0", ...options]);
  process.on("exit", () => server.kill());
  after(() => server.kill());
  return /http:\S+/.exec((await once(server.stdout, "data"))[0])[0];
}

export async function launch(hasWebGpu) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({
    executablePath,
    args: `${QUIET}${hasWebGpu ? ` ${WEBGPU}` : ""}`.split(" "),
  });
  after(() => browser.close());
  return browser;
}

export async function eventually(what, isSo) {
  for (const end = Date.now() + PATIENCE_MS; !isSo(); await setTimeout(20)) {
    assert.ok(Date.now() < end, `gave up waiting until ${what}`);
  }
}

/** What the command line draws. */
export function native(...line) {
  return execFileSync(process.env.TIDEMARK, ["render", ...line, "--backend", "cpu", "-o", "-"], { maxBuffer: 1 << 26 });
}

export function psnr(a, b) {
  if (a.length !== b.length) return 0;
  const error = a.reduce((sum, byte, at) => sum + (at % 4 === 3 ? 0 : (byte - b[at]) ** 2), 0);
  return 10 * Math.log10((255 * 255 * a.length * 0.75) / error);
}

export const SIZE = ["--size", "240x160"];
export const CUBE = `version = 1
camera = { eye = [1, 1, 4], target = [0, 0, 0], fov = 45, controls = 'undamped-orbit' }
[[entity]]
name = 'cube'
shape = 'box'
colour = 'ff8000'
position = [0.8, 0, 0]`;
writeFileSync("cube.toml", CUBE);
writeFileSync("site/cube.toml", CUBE);

/** A page in a window of its own, which fails the test if anything in it throws. */
export async function openPage(test, browser, url, { before, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 900, height: 600 }, ...options });
  test.after(() => context.close());
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  test.after(() => assert.deepEqual(errors, []));
  await before?.(page);
  await page.goto(url);
  return Object.assign(page, { errors });
}

/** Touches by the DevTools protocol. Each point is [x, y]. */
export async function toucher(page) {
  const session = await page.context().newCDPSession(page);
  const send = (type, ...points) =>
    session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
  async function swipe([x, y], [right, down]) {
    await send("touchStart", [x, y]);
    for (let step = 1; step <= 10; step++) await send("touchMove", [x + (right * step) / 10, y + (down * step) / 10]);
    await send("touchEnd");
  }
  return { send, swipe };
}

/** A page whose viewer is 240x160, unless it `keepsSize`, with its label and buttons out of the picture. */
export async function visit(test, browser, url, { keepsSize, ...options } = {}) {
  const page = await openPage(test, browser, url, options);
  const stage = page.locator(".stage");
  await stage.evaluate((stage) => stage.querySelectorAll("div").forEach((text) => (text.style.opacity = "0")));
  const resize = (width, height) =>
    page.locator("#viewer").evaluate((it, size) => void Object.assign(it.style, size), {
      flex: "none",
      width: `${width}px`,
      height: `${height}px`,
    });
  if (!keepsSize) await resize(240, 160);

  const shot = async () => page.screenshot({ clip: await stage.boundingBox() });
  async function sees(what, isSo) {
    for (const end = Date.now() + PATIENCE_MS; ;) {
      const png = await shot();
      const pixels = PNG.sync.read(png).data;
      if (isSo(pixels)) return pixels;
      if (Date.now() < end) continue;
      const folder = new URL("../../target/failed/", import.meta.url);
      mkdirSync(folder, { recursive: true });
      writeFileSync(new URL(`page-${test.name.replace(/\W+/g, "-")}.png`, folder), png);
      assert.fail(`gave up waiting for ${what}; the page says: ${await stage.textContent()}`);
    }
  }
  function shows(...line) {
    const expected = native(...line);
    return sees(line.join(" "), (pixels) => psnr(pixels, expected) >= 45);
  }
  const says = (pattern) => stage.filter({ hasText: pattern }).waitFor();
  async function drop(name, bytes) {
    const dataTransfer = await page.evaluateHandle(
      ([name, bytes]) => {
        const dropped = new DataTransfer();
        dropped.items.add(new File([Uint8Array.from(bytes)], name));
        return dropped;
      },
      [name, [...bytes]],
    );
    await stage.dispatchEvent("drop", { dataTransfer });
  }
  /** Calls a method of the page's `viewer`. */
  const call = (method, ...given) => page.evaluate(([method, given]) => self.viewer[method](...given), [method, given]);
  return { page, stage, resize, sees, shows, says, drop, call };
}
