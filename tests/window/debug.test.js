import { mkdirSync } from "node:fs";
import { expect } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

const HIGH_RISK = JSON.stringify({ order_id: "A-1003", reason: "It never came." });

test("a breakpoint pauses the run, and each step shows its data", async ({ studio }) => {
  await studio.select("assess");
  await studio.keys(Key.F9);
  await studio.press("Run");
  await eventually(() => studio.nodeStatus("assess")).toBe("queued");

  await studio.select("read_order");
  await eventually(() => studio.panel("Data")).toMatch(/order_id: "A-1003".*Output.*amount: 74900/);
  await studio.press("State");
  await eventually(() => studio.panel("State")).toContain("draft: null");

  await studio.keys(Key.F10);
  await eventually(() => studio.nodeStatus("validate")).toBe("queued");
  await eventually(() => studio.nodeStatus("assess")).toBe("done");
  await eventually(() => studio.panel("State")).toContain("score: 84");

  await studio.click("[aria-label=Steps] li:nth-child(2) button");
  await eventually(() => studio.panel("State")).toMatch(/after step 1.*draft: null/);

  await studio.keys(Key.F5);
  await eventually(() => studio.nodeStatus("approve")).toBe("waiting");
});

test("a breakpoint inside a tool's graph pauses there", async ({ studio }) => {
  await studio.doubleClick('[aria-label="tool risk"]');
  await eventually(() => studio.nodeNames()).toContain("score");
  await studio.press("Breakpoint before score");
  await studio.press("Run");
  await eventually(() => studio.nodeStatus("score")).toBe("queued");

  await studio.click("[aria-label=Breadcrumbs] button");
  await eventually(() => studio.nodeStatus("read_order")).toBe("done");
  await studio.press("Continue");
  await eventually(() => studio.nodeStatus("approve")).toBe("waiting");
});

test("a breakpoint on a deleted node does not stop the graph from running", async ({
  machine,
  studio,
}) => {
  await studio.press("Breakpoint before validate");
  const file = "refund-risk.graph.json";
  machine.write(file, machine.read(file).replaceAll('"validate"', '"check"'));
  await eventually(() => studio.nodeNames()).toContain("check");
  await studio.press("Run");
  await eventually(() => studio.runStatus()).toBe("waiting");
});

test("a waiting run is edited, survives a restart, and is answered", async ({
  machine,
  studio,
}) => {
  await studio.choose("Sample", "Missing reason");
  await studio.press("Start a run");
  await eventually(() => studio.nodeStatus("ask_reason")).toBe("waiting");
  await studio.press("Answer and continue");
  await eventually(() => studio.text("[role=alert]")).toContain("ask_reason");

  await studio.press("See the state");
  await studio.press("Edit");
  await studio.press("Raw JSON");
  const state = JSON.parse(await studio.editorText("State"));
  await studio.fill("State", JSON.stringify({ ...state, stage: "nonsense" }));
  await studio.press("Apply");
  await eventually(() => studio.text("[role=dialog] [role=alert]")).toContain("stage");
  await studio.fill("State", JSON.stringify({ ...state, note: "Edited by hand" }));
  await studio.press("Apply");
  await eventually(() => studio.panel("State")).toContain('note: "Edited by hand"');
  await eventually(() => studio.runStatus()).toBe("waiting");
  const run = await studio.runId();

  await machine.quitStudio();
  const reopened = await machine.openStudio([]);
  await reopened.openRun(run);
  await eventually(() => reopened.nodeStatus("ask_reason")).toBe("waiting");
  await reopened.press("State");
  await eventually(() => reopened.panel("State")).toContain('note: "Edited by hand"');
  await reopened.fill("Answer", "Wrong colour");
  await reopened.press("Answer and continue");
  await reopened.press("Output");
  await eventually(() => reopened.panel("Output")).toMatch(/"adopted".*reason: "Wrong colour"/);
});

test("a run started on the command line is resumed in the window", async ({ machine, studio }) => {
  const started = machine.superstep("run", "refund-risk.graph.json", "--input", HIGH_RISK);
  expect(started.status).toBe("interrupted");

  await studio.openRun(started.run_id);
  await studio.press("Yes");
  await studio.press("Answer and continue");
  await eventually(() => studio.panel("Output")).toMatch(/"adopted".*reason: "It never came."/);
});

test("a run started in the window is resumed on the command line", async ({ machine, studio }) => {
  await studio.press("Run");
  await eventually(() => studio.runStatus()).toBe("waiting");
  const run = await studio.runId();

  const [{ id }] = machine.superstep("show", run).interrupts;
  const outcome = machine.superstep("resume", run, "--answer", `${id}=false`);
  expect(outcome).toMatchObject({ status: "completed", output: { stage: "validated" } });
  await eventually(() => studio.panel("Output")).toContain('stage: "validated"');
});

test("a tool call that needs approval shows its arguments and waits", async ({ machine }) => {
  machine.rewrite("refund-risk.graph.json", ({ nodes }) => {
    nodes.assess.tools[0].approval = true;
  });
  const studio = await machine.openStudio();
  await studio.press("Run");
  await eventually(() => studio.panel("Run")).toMatch(/needs approval.*order_id: "A-1003"/);
  await studio.press("Approve");
  await studio.press("Answer and continue");
  await eventually(() => studio.nodeStatus("approve")).toBe("waiting");
});

test("Pause holds a run between two steps, and Continue goes on", async ({ machine }) => {
  const loop = { from: "wait", cases: [{ when: "true", to: "wait" }], else: "end" };
  const nodes = { wait: { kind: "delay", ms: 200 } };
  const edges = [{ from: "start", to: "wait" }];
  const graph = {
    version: 1,
    name: "loop",
    mode: "pregel",
    max_steps: 9999,
    nodes,
    edges,
    branches: [loop],
  };
  machine.write("loop.graph.json", JSON.stringify(graph));
  const studio = await machine.openStudio([`${machine.workspace}/loop.graph.json`]);
  await studio.press("Run");
  await studio.press("Pause");
  await eventually(() => studio.panel("Run")).toContain("Paused before wait");
  const steps = async () => (await studio.texts(".timeline li")).length;
  const soFar = await steps();
  await studio.press("Continue");
  await eventually(steps).toBeGreaterThan(soFar);
});

test("a graph of an inner workspace keeps its runs where the command line looks", async ({
  machine,
}) => {
  mkdirSync(`${machine.workspace}/inner`);
  machine.write("inner/superstep.json", "{}");
  machine.writeGraph("inner/own", { pass: { kind: "passthrough" } });
  const studio = await machine.openStudio();
  await studio.click('[title="inner/own.graph.json"]');
  await eventually(() => studio.nodeNames()).toContain("pass");
  await studio.press("Run");
  await eventually(() => studio.runStatus()).toBe("completed");
  machine.superstep("run", "inner/own.graph.json");
  await eventually(() => studio.texts("[data-run]")).toHaveLength(2);
});
