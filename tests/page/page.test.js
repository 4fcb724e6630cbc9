// The page around the viewer: its bar, its address, drops, and a phone's screen.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { PNG } from "pngjs";
import { SIZE, launch, native, psnr, serve, toucher, visit } from "./rig.js";

const [isolated, plain] = [await serve(), await serve("--no-isolation")];
const [withGpu, withoutGpu] = [await launch(true), await launch(false)];
const FIXED = "threads=2&w=240&h=160";
const STILL = `time=2&${FIXED}`;
const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true, keepsSize: true };

const isTitled = (page, name) => page.waitForFunction((title) => document.title === title, `${name} - Tidemark`);
const hasAddress = (page, pattern) =>
  page.waitForFunction((source) => new RegExp(source).test(location.search), pattern.source);

/** Drags files through these points as the system would, and drops them at the last. */
async function drag(page, names, ...points) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: names.map((name) => resolve(name)), dragOperationsMask: 1 };
  const send = (type, [x, y]) => session.send("Input.dispatchDragEvent", { type, x, y, data });
  await send("dragEnter", points[0]);
  for (const point of points) await send("dragOver", point);
  assert.equal(await page.locator("body.dropping").count(), 1);
  await send("drop", points.at(-1));
}

async function turn(page) {
  await page.mouse.move(100, 80);
  await page.mouse.down();
  await page.mouse.move(140, 80, { steps: 3 });
  await page.mouse.up();
}

async function save(page, press, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), press()]);
  await download.saveAs(name);
  return PNG.sync.read(readFileSync(name));
}

test("a drop opens wherever it lands, after any path", async (t) => {
  const options = { viewport: { width: 1300, height: 300 }, keepsSize: true };
  const { page, says } = await visit(t, withoutGpu, `${isolated}?app=core&${FIXED}`, options);
  await isTitled(page, "core");
  for (let moves = 1; moves <= 6; moves++) {
    const name = moves % 2 ? "cube.toml" : "scan.ply";
    await drag(page, [name], ...Array.from({ length: moves }, (_, index) => [50 + 37 * index, 20 + 29 * index]));
    await isTitled(page, name);
  }
  const hint = await page.getByText("or drop a scan").boundingBox();
  await drag(page, ["my sog"], [100, 100], [hint.x + 5, hint.y + 5]);
  await isTitled(page, "my sog");
  await drag(page, ["scan.ply", "cube.toml", "my sog"], [100, 100]);
  await says(/cube.toml is open.*scan.ply/);
  await says(/cube.toml is open.*my sog/);
  assert.equal(await page.locator(".dropping").count(), 0);
});

test("a saved picture opens as the same view, which stays still", async (t) => {
  const { page, sees, says } = await visit(t, withoutGpu, `${isolated}?scan=scan.ply&threads=2`);
  await says("fps");
  await turn(page);
  const saved = await save(page, () => page.keyboard.press("p"), "saved.png");
  assert.deepEqual([saved.width, saved.height], [240, 160]);
  assert.ok(psnr(saved.data, native("saved.png")) >= 45);
  await page.setInputFiles("#files", "saved.png");
  await isTitled(page, "saved.png");
  await says("H for keys");
  await page.getByTitle("Play").waitFor();
  await sees("the saved view", (pixels) => psnr(pixels, saved.data) >= 45);
});

test("a failure with nothing to show stays, and has a way on", async (t) => {
  const before = (page) => page.clock.install();
  const { page, says } = await visit(t, withoutGpu, `${isolated}?scan=absent.ply&${FIXED}`, { before });
  await says("absent.ply: the server answers 404");
  await page.clock.fastForward(60000);
  assert.ok((await page.locator(".notice.failure").isVisible()) && (await page.isVisible("#way-on")));
  writeFileSync("site/absent.ply", readFileSync("scan.ply"));
  await page.getByText("Try again").click();
  await isTitled(page, "absent.ply");
  assert.ok(!(await page.locator(".notice").isVisible()) && !(await page.isVisible("#way-on")));
});

test("the address follows the subject, the settings and the view, and Back restores them", async (t) => {
  const { page, shows, says } = await visit(t, withoutGpu, `${isolated}?app=scene&${STILL}`);
  await shows("scene", "--time", "2", ...SIZE);
  await page.selectOption("#subject", "scenes/orrery.toml");
  await hasAddress(page, /^(?!.*(time|app)=).*scan=scenes\/orrery.toml/);
  await page.getByTitle("Pause").waitFor();
  await page.focus("#smooth");
  await page.uncheck("#smooth");
  await page.selectOption("#size", "320x180");
  await hasAddress(page, /w=320&h=180.*smooth=0/);
  await page.keyboard.press("h");
  await says("reset the view");

  await page.goBack();
  await shows("scene", "--time", "2", ...SIZE);
  const controls = [page.inputValue("#subject"), page.inputValue("#size"), page.isChecked("#smooth")];
  assert.deepEqual(await Promise.all(controls), ["scene", "240x160", true]);

  const first = await visit(t, withoutGpu, `${isolated}?scan=cube.toml&${FIXED}`);
  await first.shows("cube.toml", ...SIZE);
  await turn(first.page);
  await hasAddress(first.page, /eye=-4,1,1&target=0,0,0/);
  await (await visit(t, withoutGpu, first.page.url())).shows("cube.toml", "--eye", "-4,1,1", ...SIZE);
  await first.page.keyboard.press("r");
  await hasAddress(first.page, /^(?!.*eye=)/);
});

test("a phone can flip, reset, pause, save and fill the screen", async (t) => {
  const { page, stage, shows } = await visit(t, withoutGpu, `${isolated}?scan=scan.ply&time=0&threads=2`, PHONE);
  const size = ["--size", await stage.evaluate((it) => `${it.clientWidth}x${it.clientHeight}`)];
  await shows("scan.ply", ...size);
  await page.getByTitle("Flip upside down").tap();
  await shows("scan.ply", "--up-axis", "y", ...size);
  await hasAddress(page, /up=y/);
  await (await toucher(page)).swipe([150, 200], [0, 60]);
  await hasAddress(page, /eye=/);
  await page.getByTitle("Reset the view").tap();
  await shows("scan.ply", "--up-axis", "y", ...size);
  const saved = await save(page, () => page.getByTitle("Save a picture").tap(), "phone.png");
  assert.ok(psnr(saved.data, native("scan.ply", "--up-axis", "y", ...size)) >= 45);
  await page.getByTitle("Play").tap();
  await page.getByTitle("Pause").tap();
  await page.getByTitle("Play").waitFor();
  await page.getByTitle("Full screen").tap();
  await page.locator(".stage:fullscreen").waitFor();
});

test("an upright screen crops no subject, when it opens or when it is turned", async (t) => {
  const isWhole = (width) => (pixels) => {
    const isCube = (at) => pixels[4 * at] > 60;
    const columns = Array.from({ length: pixels.length / 4 }, (_, at) => (isCube(at) ? at % width : NaN));
    return columns.some((x) => x >= 0) && !columns.some((x) => x < 2 || x >= width - 2);
  };
  assert.ok(!isWhole(360)(native("cube.toml", "--size", "360x600")));
  const { page, sees } = await visit(t, withoutGpu, `${isolated}?scan=cube.toml&threads=2`, PHONE);
  await sees("the whole cube", isWhole(360));
  await page.setViewportSize({ width: 740, height: 360 });
  await page.selectOption("#subject", "core");
  await hasAddress(page, /app=core/);
  await page.goBack();
  await sees("the whole cube, on its side", isWhole(740));
  await page.setViewportSize(PHONE.viewport);
  await sees("the whole cube, upright again", isWhole(360));
});

test("a software adapter gives way to the CPU, whose picture sharpens at rest", async (t) => {
  const options = { viewport: { width: 1000, height: 700 }, keepsSize: true };
  const { page, stage, sees, says } = await visit(t, withGpu, `${isolated}?app=water&threads=1`, options);
  await says(/cpu · .*adapter is software/s);
  await says(/\b\d{3}x\d+ · /);
  await page.keyboard.press("Space");
  await hasAddress(page, /time=/);
  const saved = await save(page, () => page.keyboard.press("p"), "water.png");
  assert.equal(saved.height, await stage.evaluate((it) => it.clientHeight));
  await sees("the sharp picture", (pixels) => psnr(pixels, saved.data) >= 45);
  await page.selectOption("#subject", "core");
  await page.selectOption("#backend", "gpu");
  await says("wgpu · ");
  await hasAddress(page, /gpu=1/);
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
  assert.match(await page.textContent("#mistakes"), /time must be/);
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
