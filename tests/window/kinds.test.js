import { join } from "node:path";
import { expect } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

const open = (machine, name) => machine.openStudio([join(machine.workspace, `${name}.graph.json`)]);

test("an error edge is made, taken and deleted", async ({ machine }) => {
  machine.writeGraph("risky", { work: { kind: "script", code: "return 1;" } });
  machine.rewrite("risky.graph.json", ({ nodes, edges }) => {
    nodes.rescue = { kind: "transform", expr: "'Rescued from ' ~ input.node" };
    edges.push({ from: "rescue", to: "end" });
  });
  const studio = await open(machine, "risky");
  await studio.select("work");
  await studio.fill("code", "throw 'out of stock';");
  await studio.press("Add an error edge");
  await studio.pick("rescue");
  await eventually(() => studio.text(".wire-label")).toContain("on error");

  await studio.press("Run");
  await eventually(() => studio.panel("Output")).toContain("Rescued from work");
  await eventually(() => studio.nodeStatus("work")).toBe("handled");
  await eventually(() => studio.text(studio.node("work"))).toContain("out of stock");
  await eventually(() => studio.attribute(".wire[data-on-error]", "data-wire")).toBe("taken");

  await studio.click(".wire-label");
  await studio.keys(Key.Delete);
  await eventually(() => studio.texts(".wire[data-on-error]")).toEqual([]);
  await studio.connect("work", "rescue", Key.Shift);
  await eventually(() => studio.text(".wire-label")).toContain("on error");
});

test("each item of a list is looked at on its own", async ({ machine }) => {
  machine.writeGraph("one", {
    double: { kind: "transform", expr: "input * 2" },
    confirm: { kind: "ask", question: "Keep {{ input }}?", output: "boolean" },
  });
  machine.writeGraph("all", {
    list: { kind: "transform", expr: "[10, 20]" },
    every: { kind: "each", graph: "one.graph.json" },
  });
  const studio = await open(machine, "all");
  await studio.press("Run");
  await eventually(() => studio.panel("Run")).toMatch(
    /\(item 0\) asks Keep 20.*\(item 1\) asks Keep 40/,
  );
  await studio.press("Yes");
  await studio.press("Answer and continue");
  await eventually(() => studio.panel("Run")).toMatch(/^(?!.*Keep 20).*Keep 40/);

  await studio.select("every");
  await studio.keys(Key.Alt, Key.ArrowDown);
  await eventually(() => studio.nodeStatus("confirm")).toBe("done");
  await studio.press("Next item");
  await eventually(() => studio.nodeStatus("confirm")).toBe("waiting");
  await studio.select("double");
  await eventually(() => studio.panel("Data")).toMatch(/Input 20 Output 40/);
});

test("a tool call is rejected, then edited, then approved", async ({ machine, model }) => {
  const results = (messages) => messages.filter(({ role }) => role === "tool");
  model.reply = (messages) => {
    const { length } = results(messages);
    const call = { name: "pay", arguments: `{"amount": ${length + 1}}` };
    const tool_calls = [{ index: 0, id: `call${length}`, type: "function", function: call }];
    return length < 3 ? { tool_calls } : { content: "All done." };
  };
  machine.rewrite("superstep.json", ({ models }) => {
    models.real = { provider: "openai", base_url: model.url, model: "small" };
  });
  const node = { kind: "script", input: "Payment", code: "return 'paid ' + input.amount;" };
  const tools = [{ name: "pay", description: "Pays.", node, approval: true }];
  machine.writeGraph("payer", { clerk: { kind: "agent", model: "real", prompt: "Pay.", tools } });
  machine.rewrite("payer.graph.json", (graph) => {
    const properties = { amount: { type: "integer" } };
    graph.types = { Payment: { type: "object", properties, required: ["amount"] } };
  });
  const studio = await open(machine, "payer");
  await studio.select("clerk");
  await eventually(() => studio.editorText("code")).toContain("input.amount");
  await studio.press("Run");
  await studio.press("Allow");

  async function decide(amount, decision, ...field) {
    await eventually(() => studio.panel("Run")).toContain(`Arguments amount: ${amount}`);
    await studio.press(decision);
    if (field.length > 0) await studio.fill(...field);
    await studio.press("Answer and continue");
  }
  await decide(1, "Reject", "reason", "Too early");
  await decide(2, "Edit", "amount", "20");
  await decide(3, "Approve");
  await eventually(() => studio.runStatus()).toBe("completed");
  const seen = results(model.requests.at(-1).body.messages).map(({ content }) => content);
  expect(seen.join(" ")).toMatch(/Too early.*paid 20.*paid 3/s);
});

test("an agent is given a tool from its form", async ({ machine }) => {
  machine.writeGraph("helper", { clerk: { kind: "agent", model: "default", prompt: "Hello." } });
  const studio = await open(machine, "helper");
  await studio.select("clerk");
  await studio.press("Add tools");
  await studio.press("node");
  await studio.fill("name", "count");
  await studio.choose("node kind", "script");
  await studio.fill("code", "return 3;");
  await studio.click("[data-field=approval] button");
  await studio.press("Save");
  await eventually(() => JSON.parse(machine.read("helper.graph.json")).nodes.clerk.tools).toEqual([
    { name: "count", node: { kind: "script", code: "return 3;" }, approval: true },
  ]);
});
