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

/** A page whose viewer is 240x160, with its label out of the picture. */
export async function visit(test, browser, url, { before, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 900, height: 600 }, ...options });
  test.after(() => context.close());
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  test.after(() => assert.deepEqual(errors, []));
  await before?.(page);
  await page.goto(url);
  const stage = page.locator(".stage");
  await stage.evaluate((stage) => stage.querySelectorAll("div").forEach((text) => (text.style.opacity = "0")));
  const resize = (width, height) =>
    page.addStyleTag({ content: `#viewer { flex: none; width: ${width}px; height: ${height}px }` });
  await resize(240, 160);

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
  return { page, resize, sees, shows, says, drop };
}
