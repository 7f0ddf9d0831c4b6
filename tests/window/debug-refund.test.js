import { rmSync } from "node:fs";
import { expect } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

const REQUEST = JSON.stringify({ order_id: "A-1003", reason: "It never came." });

test("a wrong refund is explained, corrected in a fork and kept as a test", async ({ machine }) => {
  // The fault: a score out of 100 is scaled to one out of 10.
  machine.rewrite("risk.graph.json", ({ nodes }) => {
    nodes.score.query = nodes.score.query.replace("score,", "score / 10 AS score,");
  });
  // The shop's own safeguards go, so that every refund that is sent leaves a row.
  machine.write("shop.sql", machine.read("shop.sql").replaceAll(" UNIQUE", ""));
  const flow = "refund-risk.graph.json";
  machine.write(flow, machine.read(flow).replace(" AND status = 'paid'", ""));
  const query = "SELECT id FROM refunds WHERE order_id = 'A-1003'";
  machine.writeGraph("refunds", { list: { kind: "sql", connection: "shop", query } });

  // The example's own cases would catch the fault.
  rmSync(`${machine.workspace}/refund-risk.test.json`);

  const wrong = machine.superstep("run", flow, "--input", REQUEST);
  expect(wrong.output.stage).toBe("adopted");
  const studio = await machine.openStudio();
  await studio.openRun(wrong.run_id);
  await eventually(() => studio.nodeStatus("refund")).toBe("done");

  // The bad score leads to the node that wrote it, and the trace to where that node got it.
  await studio.press("State");
  await studio.press("History of risk.score");
  await eventually(() => studio.text("[aria-label=Writes]")).toMatch(
    /assess = tool_results\.risk.*step 2 \+ 8/,
  );
  await studio.press("Go to assess");
  await eventually(() => studio.text("[aria-label=Steps] [aria-current=true]")).toContain("assess");
  await studio.press("Trace");
  await studio.choose("Show", "Tool calls");
  await studio.click(".trace [data-kind=tool] .list-row");
  await eventually(() => studio.panel("Data")).toMatch(/Output.*score: 8 /);
  await studio.click("[aria-label=Breadcrumbs] button");

  // An unchanged fork shows it happening again. Only the condition that holds pauses it.
  async function breakBefore(node, condition) {
    await studio.select(node);
    await studio.keys(Key.Shift, Key.F9);
    await studio.fill("Condition", condition);
    await studio.press("Set the breakpoint");
    await eventually(() => studio.texts("[role=dialog]")).toEqual([]);
  }
  await breakBefore("validate", "state.risk is none");
  await breakBefore("refund", "state.risk.score < 10 and state.order.amount > 50000");
  await studio.click("[aria-label=Steps] li:nth-child(2) button");
  await studio.press("Fork");
  await eventually(() => studio.text("[role=dialog]")).toMatch(
    /reuses 2 model calls.*refund reused/,
  );
  await studio.press("Fork and run");
  await eventually(() => studio.panel("Run")).toContain("Paused before refund");
  await studio.click("[role=tab][name=Step]");
  await eventually(() => studio.text("[data-outcome=taken]")).toContain('output = "low_risk"');
  await studio.keys(Key.F5);
  await eventually(() => studio.runStatus()).toBe("completed");

  // With the right score the request goes to a person, who refuses it.
  await studio.openRun(wrong.run_id, "data-fork");
  await studio.press("State");
  await studio.press("History of risk.score");
  await studio.press("Fork after assess");
  await studio.fill("score", "84");
  await studio.keys(Key.Tab);
  await eventually(() => studio.text('[aria-label="Your changes"]')).toMatch(
    /risk\.score − 8 \+ 84/,
  );
  await studio.press("Fork and run");
  await eventually(() => studio.panel("Run")).toContain("risk score is 84");
  await studio.press("No");
  await studio.press("Answer and continue");
  await eventually(() => studio.runStatus()).toBe("completed");
  await eventually(() => studio.texts(".forks .forks [data-fork]")).toHaveLength(2);

  await studio.press(`Compare with ${wrong.run_id.slice(0, 7)}`);
  await eventually(() => studio.text('[aria-label="First divergence"]')).toMatch(
    /risk\.score − 8 \+ 84/,
  );
  await eventually(() => studio.text("[role=dialog] [aria-label=Output]")).toMatch(
    /stage − "adopted" \+ "validated"/,
  );
  await eventually(() => studio.text("[data-same=false]")).toContain("refund approve");
  await studio.press("Close");

  await studio.press("Save as a test");
  await eventually(() => studio.text("[data-case][aria-current=true]")).toMatch(/fork [0-9a-f]{7}/);
  await studio.press("Run this test");
  await eventually(() => studio.panel("Tests")).toContain(", 1 passed");
  const { status, stdout } = machine.command("test", "refund-risk.test.json");
  expect(stdout).toMatch(/fork [0-9a-f]{7}/);
  expect(status).toBe(0);

  expect(machine.superstep("run", "refunds.graph.json").output).toHaveLength(1);
});
