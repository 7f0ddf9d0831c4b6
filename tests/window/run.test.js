import { expect } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

test("the first launch is one click from a question", async ({ machine }) => {
  const studio = await machine.openStudio([]);
  await eventually(() => studio.text("[aria-label=Connections]")).toContain("scripted");
  await studio.press("Run");
  await eventually(() => studio.nodeStatus("approve")).toBe("waiting");
  await eventually(() => studio.panel("Run")).toContain("A-1003");
});

test("node status and tokens appear live, and a run can be stopped", async ({ machine }) => {
  // Slow enough that the reply is still arriving on the slowest machine.
  machine.rewrite("superstep.json", ({ models }) =>
    Object.assign(models.default, { delay_ms: 3000 }),
  );
  const studio = await machine.openStudio();
  await studio.press("Run");
  await eventually(() => studio.nodeStatus("assess")).toBe("streaming");
  await eventually(() => studio.nodeStatus("read_order")).toBe("done");
  const soFar = await studio.text("[data-streamed=running] p");
  expect(soFar).not.toBe("");
  await eventually(async () => (await studio.text("[data-streamed] p")).length).toBeGreaterThan(
    soFar.length,
  );

  await studio.press("Stop");
  await eventually(() => studio.runStatus()).toBe("paused");
});

test("an order is refunded once, and again after a reset", async ({ studio }) => {
  async function run() {
    const previous = await studio.runId();
    await studio.press("Start a run");
    await eventually(() => studio.runId()).toSatisfy((id) => id && id !== previous);
    await eventually(() => studio.runStatus()).toBe("completed");
  }
  await studio.choose("Sample", "Low risk");
  await run();
  await eventually(() => studio.panel("Output")).toContain('stage: "adopted"');
  await run();
  await eventually(() => studio.panel("Output")).toContain('stage: "none"');

  await studio.press("Reset shop");
  await studio.press("Reset");
  await eventually(() => studio.text(".toast")).toContain("seed data");
  await run();
  await studio.press("Effects");
  await eventually(() => studio.panel("Effects")).toMatch(/refund done idempotent.*"A-1001"/);
});

test("wrong input is refused by name and stores no run", async ({ studio }) => {
  await studio.press("Raw JSON");
  await studio.fill("Input: RefundRequest", '{"order_id": "A-1001", "reasn": "x"}');
  await studio.press("Start a run");
  await eventually(() => studio.text("[role=alert]")).toContain("reasn");

  await studio.fill("Input: RefundRequest", '{"order_id": ');
  await studio.keys(Key.Ctrl, Key.Enter);
  await eventually(() => studio.text(".toast")).toContain("not valid JSON");
  await eventually(() => studio.texts("[data-run]")).toEqual([]);
});

test("the trace shows each call with its timing, input and output", async ({ studio }) => {
  await studio.press("Run");
  await eventually(() => studio.runStatus()).toBe("waiting");
  await studio.press("Trace");
  await eventually(() => studio.panel("Trace")).toMatch(/read_order sql <?[\d.]+ m?s assess agent/);

  await studio.click(".trace [data-kind=model] .list-row");
  await eventually(() => studio.panel("Data")).toMatch(/scripted.*Order A-1003.*risk\(/);
  await studio.click(".trace [data-kind=tool] .list-row");
  await eventually(() => studio.panel("Data")).toMatch(
    /Input order_id: "A-1003" Output.*score: 84/,
  );
});

test("the run key does not start a second run from an answer form", async ({ studio }) => {
  await studio.press("Run");
  await eventually(() => studio.runStatus()).toBe("waiting");
  await eventually(() => studio.browser.$("button=Answer and continue").isEnabled()).toBe(false);
  await studio.press("Yes");
  await studio.keys(Key.Ctrl, Key.Enter);
  await studio.press("Answer and continue");
  await eventually(() => studio.runStatus()).toBe("completed");
  await eventually(() => studio.texts("[data-run]")).toHaveLength(1);
});
