// The example that replays the command stream on WebGPU, against the command line's pictures.
import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { PNG } from "pngjs";
import { launch, native, psnr, serve } from "./rig.js";

cpSync(process.env.TIDEMARK_WASM, "site/tidemark.wasm");
for (const name of ["stream.html", "stream.mjs"])
  cpSync(new URL(`../../capi/examples/${name}`, import.meta.url), `site/${name}`);
writeFileSync("site/blank.html", "<!doctype html><body></body>");
const MODEL = "version = 1\n[camera]\neye = [9, 4, 6]\ntarget = [0, 2.5, 0]\n[[entity]]\nmodel = 'builtin:boat'";
const SCAN = "version = 1\n[camera]\neye = [0, 1, 4]\ntarget = [0, 0, 0]\n[[entity]]\nscan = 'builtin:still-life'";
const WATER = "version = 1\n[camera]\neye = [0, 2, 4]\ntarget = [0, 0, 0]\n[water]";
const [site, browser] = await Promise.all([serve(), launch(true)]);

for (const [name, scene] of Object.entries({ MODEL, SCAN, WATER })) {
  test(`the stream draws a ${name.toLowerCase()}`, async (t) => {
    writeFileSync(`site/${name}.toml`, scene);
    const page = await browser.newPage();
    t.after(() => page.close());
    await page.goto(new URL("blank.html", site).href);
    await page.evaluate(async (file) => {
      const canvas = Object.assign(document.createElement("canvas"), { width: 240, height: 160 });
      document.body.append(canvas);
      const drawFrame = await (await import("/stream.mjs")).start(canvas, { file });
      for (const milliseconds of [0, 500, 500]) await drawFrame(milliseconds);
    }, `${name}.toml`);
    const found = PNG.sync.read(await page.locator("canvas").screenshot()).data;
    const decibels = psnr(found, native(`site/${name}.toml`, "--time", "1", "--size", "240x160"));
    assert.ok(decibels >= 45, `${decibels} dB`);
  });
}
