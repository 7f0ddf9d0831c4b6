import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { eventually, test } from "./fixture.js";

test("a fork shows a repeated and a changed payment, and sends neither", async ({ machine }) => {
  const paid = [];
  const bank = createServer(async (request, response) => {
    paid.push(await text(request));
    response.end("paid");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => bank.close());
  await once(bank, "listening");
  const url = `http://127.0.0.1:${bank.address().port}`;
  machine.writeGraph("one", {
    pay: { kind: "http", method: "POST", url, body: "{'cents': input}" },
  });
  machine.writeGraph("batch", {
    list: { kind: "transform", expr: "[5]" },
    all: { kind: "each", graph: "one.graph.json" },
  });
  const studio = await machine.openStudio([`${machine.workspace}/batch.graph.json`]);
  await studio.press("Run");
  await studio.press("Allow");
  await eventually(() => studio.runStatus()).toBe("completed");

  // A host that the user has not agreed to keeps the dialog from trying the fork.
  machine.rewrite("superstep.json", (settings) => {
    settings.http = { other: { base_url: url.replace("127.0.0.1", "localhost") } };
  });
  await studio.click("[aria-label=Steps] li:nth-child(2) button");
  await studio.press("Fork");
  await studio.press("Review");
  await studio.press("Allow");
  await eventually(() => studio.text("[role=dialog]")).toMatch(/all\/pay.*reused/);

  await studio.choose("Value to edit", "Input of all, from list");
  await studio.press("Raw JSON");
  await studio.fill("Input of all, from list", "[6, 5]");
  await studio.click("[role=dialog] footer .faint");
  await eventually(() => studio.text("[role=dialog]")).toMatch(/differs.*body\.cents − 5 \+ 6/);
  await eventually(() => studio.text("[role=dialog]")).toMatch(/item 1.*would repeat/);
  await studio.press("Fork and run");
  await eventually(() => studio.panel("Run")).toMatch(/body\.cents − 5 \+ 6/);
  await eventually(() => studio.panel("Run")).toContain("The same request was already carried out");
  expect(paid).toHaveLength(1);
});
