import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { eventually, test } from "./fixture.js";

const refund = (machine, id, input) =>
  machine.superstep(
    "run",
    "refund-risk.graph.json",
    "--run-id",
    id,
    "--input",
    JSON.stringify(input),
  );

const FOUND = '[aria-label="Runs found"] li';

test("the inbox answers one question and leaves the other", async ({ machine }) => {
  refund(machine, "risky", { order_id: "A-1003", reason: "It never came." });
  refund(machine, "silent", { order_id: "A-1002" });
  const studio = await machine.openStudio();
  await studio.press("Inbox");
  await eventually(() => studio.text("[aria-label=Waiting]")).toMatch(
    /Refund 749.00.*Why should order A-1002/,
  );
  await studio.press("No");
  await studio.press("Answer and continue");
  await eventually(() => studio.texts(".inbox-row")).toEqual([expect.stringContaining("A-1002")]);
  await eventually(() => machine.superstep("show", "risky").status).toBe("completed");
  expect(machine.superstep("show", "silent").interrupts).toHaveLength(1);
});

test("runs are searched, saved, deleted, pruned and opened again", async ({ machine }) => {
  refund(machine, "waits", { order_id: "A-1002" });
  refund(machine, "unknown", { order_id: "A-9999" });
  refund(machine, "mug", { order_id: "A-1001", reason: "Cracked." });
  const studio = await machine.openStudio();
  await studio.press("All runs");
  await studio.choose("Status", "completed");
  await eventually(() => studio.texts(FOUND)).toHaveLength(2);
  await studio.fill("Search runs", "Cracked");
  await eventually(() => studio.texts(FOUND)).toEqual([expect.stringContaining("mug")]);

  await studio.click('[aria-label="Tick mug"]');
  await studio.press("Save as a file");
  await studio.fill("Path", "kept.run.db");
  await studio.press("Save");
  await eventually(() => studio.text(".toast")).toContain("kept.run.db");
  await studio.press("Delete");
  await studio.press("Delete");
  await eventually(() => studio.texts("[data-run]")).toHaveLength(2);

  await studio.press("Prune");
  await studio.fill("Older than", "0");
  await studio.press("Delete 1 run");
  await eventually(() => studio.texts("[data-run]")).toEqual([expect.stringContaining("A-1002")]);

  await studio.press("Open a run file");
  await studio.fill("Path", "kept.run.db");
  await studio.press("Open");
  await eventually(() => studio.panel("Output")).toContain('stage: "adopted"');
});

test("another program's database is followed live", async ({ machine, studio }) => {
  const database = join(machine.home, "other.db");
  const run = (id) =>
    machine.superstep(
      "run",
      "risk.graph.json",
      "--db",
      database,
      "--run-id",
      id,
      "--input",
      '{"order_id": "A-1003"}',
    );
  run("first");
  await studio.press("All runs");
  await studio.press("Open a database");
  await studio.fill("Path", database);
  await studio.press("Open");
  await eventually(() => studio.texts("[data-run]")).toHaveLength(1);
  run("second");
  await studio.openRun("second");
  await eventually(() => studio.panel("Output")).toContain("score: 84");
  await studio.press("Back to the workspace's runs");
  await eventually(() => studio.texts("[data-run]")).toEqual([]);
});

test("the trace is searched, and sent on without its content", async ({ machine }) => {
  const received = [];
  const receiver = createServer(async (request, response) => {
    received.push(await buffer(request));
    response.end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => receiver.close());
  await once(receiver, "listening");

  refund(machine, "traced", { order_id: "A-1003", reason: "Swallowed by a whale." });
  const studio = await machine.openStudio();
  await studio.openRun("traced");
  await studio.press("Trace");
  await studio.select("validate");
  await eventually(() => studio.text(".trace [aria-current=true]")).toContain("validate");
  await studio.fill("Search the trace", "high_risk");
  await eventually(() => studio.text(".trace")).toMatch(/^refund-risk((?!read_order).)*validate/);
  await studio.fill("Search the trace", "whale");
  await studio.choose("Show", "Model calls");
  await studio.click(".trace [data-kind=model] .list-row");
  await eventually(() => studio.panel("Data")).toMatch(/First token.*Sent to the model.*whale/);

  await studio.press("Send the trace over OTLP");
  await studio.fill("Endpoint", `http://127.0.0.1:${receiver.address().port}`);
  await studio.press("Send");
  await eventually(() => studio.text(".toast")).toMatch(/Sent \d+ spans/);
  expect(Buffer.concat(received).includes("gen_ai.operation.name")).toBe(true);
  expect(Buffer.concat(received).includes("whale")).toBe(false);
});

test("a price that is set afterwards gives a run its cost", async ({ machine, model }) => {
  machine.rewrite("superstep.json", ({ models }) => {
    models.real = { provider: "openai", model: "small", base_url: model.url };
  });
  machine.writeGraph("hello", { ask: { kind: "model", model: "real", prompt: "Say hello." } });
  const studio = await machine.openStudio([`${machine.workspace}/hello.graph.json`]);
  await studio.press("Run");
  await studio.press("Allow");
  await eventually(() => studio.runStatus()).toBe("completed");
  await studio.press("Trace");
  await eventually(() => studio.text(".usage")).toBe("Tokens: 12 in, 5 out");

  await studio.press("Model prices");
  await studio.fill("Input price of small", "1,5");
  await studio.press("Save");
  await eventually(() => studio.text("[role=dialog] [role=alert]")).toContain("not a number");
  await studio.fill("Input price of small", "100");
  await studio.fill("Output price of small", "1000");
  await studio.press("Save");
  await eventually(() => studio.text(".usage")).toContain("Cost: 0.0062");
});

test("a saved test names the node at which a changed graph diverges", async ({ machine }) => {
  machine.writeGraph("sum", { add: { kind: "transform", expr: "1 + 1" } });
  const { run_id } = machine.superstep("run", "sum.graph.json");
  const studio = await machine.openStudio();
  await studio.openRun(run_id);
  await studio.press("Save as a test");
  await studio.press("Edit its assertions");
  await studio.fill("Assertions", "output == 2");
  await studio.press("Save");
  await eventually(() => machine.read("sum.test.json")).toContain("output == 2");
  await studio.press("Run this test");
  await eventually(() => studio.attribute("[data-case][aria-current=true]", "data-verdict")).toBe(
    "done",
  );

  machine.writeGraph("sum", { add: { kind: "transform", expr: "1 + 2" } });
  await eventually(() => studio.text(".stage")).toContain("the run used");
  await studio.press("Run this test");
  await eventually(() => studio.panel("Tests")).toMatch(/add.*− 2 \+ 3/);
});
