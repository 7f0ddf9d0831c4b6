// Follows docs/tutorial.md. With UPDATE_DOCS=1 it also takes that page's screenshots.
import { join } from "node:path";
import { expect } from "vitest";
import { Key } from "webdriverio";
import { root } from "../../scripts/shell.js";
import { eventually, test } from "./fixture.js";

const DIALOG = "[role=dialog]";

test("the tutorial can be followed from its first step to its last", async ({
  machine,
  studio,
}) => {
  async function picture(name) {
    if (!process.env.UPDATE_DOCS) return;
    await studio.pointAt(".card");
    await studio.browser.saveScreenshot(join(root, `docs/images/tutorial-${name}.png`));
  }
  async function answer(choice) {
    await eventually(() => studio.nodeStatus("approve")).toBe("waiting");
    await studio.press(choice);
    await studio.press("Answer and continue");
    await eventually(() => studio.runStatus()).toBe("completed");
  }

  await studio.press("Run");
  await answer("Yes");
  await studio.press("Effects");
  await eventually(() => studio.panel("Effects")).toMatch(/refund done idempotent.*"A-1003"/);
  await picture("effects");

  await studio.press("Trace");
  await studio.click(".trace [data-kind=model] .list-row");
  await eventually(() => studio.panel("Data")).toMatch(/Order A-1003.*risk\(/);
  await picture("trace");
  await studio.click("[aria-label=Breadcrumbs] button");

  await studio.press("Reset shop");
  await studio.press("Reset");
  await eventually(() => studio.text(".toast")).toContain("seed data");
  await studio.select("validate");
  await studio.keys(Key.F9);
  await studio.press("Run");
  await eventually(() => studio.nodeStatus("validate")).toBe("queued");
  await studio.keys(Key.F10);
  await eventually(() => studio.nodeStatus("approve")).toBe("queued");
  await studio.click("[role=tab][name=Step]");
  await eventually(() => studio.text("[data-outcome=taken]")).toContain('"high_risk"');
  await picture("step");
  await studio.select("validate");
  await studio.keys(Key.F9);
  await studio.keys(Key.F5);
  await answer("No");
  const refused = await studio.runId();

  await studio.press("State");
  await studio.press("History of risk.score");
  await studio.press("Fork after assess");
  await studio.fill("score", "20");
  await eventually(() => studio.text(DIALOG)).toMatch(/\+ 20.*refund would fire/);
  await picture("fork");
  await studio.press("Fork and run");
  await eventually(() => studio.nodeStatus("refund")).toBe("waiting");
  await studio.press("Send");
  await studio.press("Answer and continue");
  await eventually(() => studio.runStatus()).toBe("completed");
  await studio.press(`Compare with ${refused.slice(0, 7)}`);
  await eventually(() => studio.text('[aria-label="First divergence"]')).toContain("risk.score");
  await studio.press("Close");

  await studio.press("Save as a test");
  await studio.press("Run this test");
  await eventually(() => studio.panel("Tests")).toContain(", 1 passed");

  const flow = "refund-risk.graph.json";
  const rule = JSON.parse(machine.read(flow)).nodes.validate.expr.join(" ");
  await studio.select("validate");
  await studio.click("[role=tab][name=Settings]");
  await studio.fill("expr", rule.replace(">= 50", ">= 90"));
  await studio.keys(Key.Ctrl, "s");
  await eventually(() => machine.read(flow)).toContain(">= 90");
  expect(machine.command("test", "refund-risk.test.json").stdout).toContain("validate");
  await studio.press("Undo");
  await studio.keys(Key.Ctrl, "s");
  await eventually(() => machine.read(flow)).toContain(">= 50");
  expect(machine.command("test", "refund-risk.test.json").status).toBe(0);

  await studio.press("Export");
  await studio.press("src/refund_risk.rs");
  await studio.fill("Folder", "refund");
  await eventually(() => studio.text(`${DIALOG} .cm-content`)).toContain("pub fn build");
  await picture("export");
  await studio.press("Write the crate");
  await eventually(() => studio.text(`${DIALOG} [role=status]`)).toContain("Written to");
});
