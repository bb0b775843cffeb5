// The review page in a real browser, held against what the commands say of the same results.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";

const sample = path.resolve("../../sample-results");
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "page-"));
const COMPARISON = ["new", "--baseline", "old"];
const CAMPAIGN = ["new"];
let browser;

function offtriage(...words) {
  const env = { PATH: process.env.PATH, HOME: folder, USER: "alice", LANG: "C.UTF-8" };
  return execFileSync(process.env.OFFTRIAGE, words, { cwd: folder, env, encoding: "utf8", maxBuffer: 1 << 28 });
}

function objects(...words) {
  return offtriage(...words, "--json").trim().split("\n").map(line => JSON.parse(line));
}

function copySample(name, releases) {
  fs.cpSync(path.join(sample, "src"), path.join(folder, name, "src"), { recursive: true });
  for (const file of fs.readdirSync(sample).filter(file => releases.test(file))) {
    fs.copyFileSync(path.join(sample, file), path.join(folder, name, file));
  }
}

async function open(results, { hash = "", ...options } = {}) {
  const file = path.join(folder, `${results.length}.html`);
  if (!fs.existsSync(file)) {
    fs.writeFileSync(file, offtriage("summary", ...results, "--format", "html"));
  }

  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, offline: true, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(`file://${file}${hash}`);
  return page;
}

function shownIds(page) {
  return page.$$eval(".finding:not([hidden])", findings => findings.map(finding => finding.id).sort());
}

function idsOf(findings) {
  return findings.map(finding => finding.id).sort();
}

async function isOnScreen(page, selector) {
  const box = await page.locator(selector).first().boundingBox();
  return box !== null && box.y >= 0 && box.y < page.viewportSize().height;
}

before(async () => {
  copySample("new", /^(gcc-12|clang-19)/);
  copySample("old", /^(gcc-11|clang-16)/);
  // The sandbox of Chromium does not start for root.
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, chromiumSandbox: false });
});

after(async () => {
  await browser.close();
  fs.rmSync(folder, { recursive: true });
});

for (const results of [CAMPAIGN, COMPARISON]) {
  const name = results.join(" ");

  test(`${name}: every finding has an anchor, and the matrix that show prints`, async () => {
    const page = await open(results, { javaScriptEnabled: false });
    const findings = objects("list", ...results);
    assert.deepEqual(await shownIds(page), idsOf(findings));

    for (const { id } of findings) {
      const rows = await page.$$eval(`[id="${id}"] .matrix tbody tr`, rows =>
        rows.map(row => [...row.cells].map(cell => cell.textContent).join(" ")),
      );
      const printed = offtriage("show", id, ...results).split("\n").filter(line => /^ (GCC|Clang) \d/.test(line));

      assert.ok(rows.length > 0);
      assert.deepEqual(rows, printed.map(line => line.trim().replace(/ +/g, " ")));
    }
  });

  test(`${name}: the counts are those of families and summary, and every link leads somewhere`, async () => {
    const page = await open(results);
    const families = objects("families", ...results);

    for (const diagnosis of new Set(families.map(family => family.diagnosis))) {
      const count = families.filter(family => family.diagnosis === diagnosis).length;
      assert.equal(parseInt(await page.textContent(`.counts .${diagnosis}`)), count);
      assert.equal(await page.locator(`#${diagnosis} .family`).count(), count);
    }
    assert.equal(parseInt(await page.textContent("#left")), objects("summary", ...results)[0].left_to_review);

    const broken = await page.$$eval("a", links => links.map(link => link.hash).filter(hash => !document.getElementById(hash.slice(1))));
    assert.deepEqual(broken, []);
  });
}

test("a comparison names what has changed on its first screen", async () => {
  const page = await open(COMPARISON);
  const findings = objects("list", ...COMPARISON);

  for (const change of ["regression", "new", "gone"]) {
    const linked = await page.$$eval(`#change-${change} a`, links => links.map(link => link.hash.slice(1)).sort());
    assert.deepEqual(linked, idsOf(findings.filter(finding => finding.change === change)));
    assert.ok(await isOnScreen(page, `#change-${change} h2`));
  }
});

test("the search narrows by compiler, outcome, change and text, and counts", async () => {
  const page = await open(COMPARISON);
  const crashes = idsOf(objects("list", ...COMPARISON, "--filter", "outcome:ice").filter(own => own.compilers.includes("GCC")));

  await page.selectOption("[name=compiler]", "GCC");
  await page.selectOption("[name=outcome]", "compiler crash");
  assert.deepEqual(await shownIds(page), crashes);
  assert.match(await page.textContent("output"), new RegExp(`^${crashes.length} of \\d+ findings match`));

  await page.reload();
  await page.evaluate(() => document.forms[0].reset());
  await page.selectOption("[name=change]", "gone");
  assert.deepEqual(await shownIds(page), idsOf(objects("list", ...COMPARISON, "--filter", "change:gone")));

  await page.selectOption("[name=change]", "");
  await page.fill("[name=text]", "gcc compiler crash");
  assert.deepEqual(await shownIds(page), crashes);

  await page.fill("[name=text]", "nosuchword");
  assert.equal(await page.textContent("output"), "Nothing matches");
});

test("a link opens its finding during a search, and so does a prefix of an id on a phone", async () => {
  const page = await open(COMPARISON);
  await page.fill("[name=text]", "nosuchword");

  const link = page.locator("#change-gone a").first();
  const id = (await link.getAttribute("href")).slice(1);
  await link.click();
  await page.locator(`[id="${id}"] h3`).waitFor();
  assert.ok(await isOnScreen(page, `[id="${id}"] h3`));

  const phone = await open(COMPARISON, { hash: `#${id.slice(0, 5)}`, viewport: { width: 390, height: 720 } });
  assert.ok(await isOnScreen(phone, `[id="${id}"] h3`));
  assert.ok(await phone.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

test("a recipe is copied with the keyboard", async () => {
  const [{ id }] = objects("list", ...CAMPAIGN);
  const page = await open(CAMPAIGN, { hash: `#${id}`, permissions: ["clipboard-read", "clipboard-write"] });
  const finding = page.locator(`[id="${id}"]`);

  await finding.getByText("Recipe: a script").press("Enter");
  await finding.getByText("Copy the recipe").press("Enter");
  await finding.getByText("Copied").waitFor();

  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(copied, await finding.locator("pre").last().textContent());
  assert.match(copied, /#pragma|!\$/);
});

test("a green cell has no failing program, and a cell leads to all its findings", async () => {
  const page = await open(CAMPAIGN);
  const cells = objects("features", ...CAMPAIGN);
  const fails = cell => cell.failing + cell.missing + cell.other_failures > 0;

  assert.equal(await page.locator(".features td.correct").count(), cells.filter(cell => cell.state === "works" && !fails(cell)).length);
  assert.equal(await page.locator(".features td a").count(), cells.filter(fails).length);

  const linked = await page.$$eval(".features td a", links =>
    links.map(link => [...document.querySelectorAll(`${link.hash} a`)].map(own => own.hash.slice(1))),
  );
  for (const cell of cells.filter(fails)) {
    assert.ok(linked.some(ids => cell.findings.every(id => ids.includes(id))));
  }
});

test("on paper nothing that is folded is lost", async () => {
  const page = await open(CAMPAIGN);
  await page.emulateMedia({ media: "print" });
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));

  assert.equal(await page.locator(".finding:visible").count(), objects("list", ...CAMPAIGN).length);
});

for (const colorScheme of ["light", "dark"]) {
  test(`an accessibility checker finds nothing serious in the ${colorScheme}`, async () => {
    const page = await open(COMPARISON, { colorScheme });
    await page.$$eval(".page, .family:first-of-type, .language:first-of-type", folds => folds.forEach(fold => (fold.open = true)));
    await page.evaluate(axe.source);

    const { violations, passes } = await page.evaluate(() => window.axe.run());
    const serious = violations.filter(violation => ["serious", "critical"].includes(violation.impact));
    assert.ok(passes.length > 10);
    assert.deepEqual(serious.map(violation => `${violation.id}: ${violation.nodes[0].html}`), []);
  });
}
