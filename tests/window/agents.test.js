import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

const open = (machine) => machine.openStudio([join(machine.workspace, "desk.graph.json")]);
const row = (label) => `.tray [aria-label="${label}"]`;
const agent = (name, node) => ({ name, description: "Helps.", node: { kind: "agent", ...node } });
const trail = (studio) => studio.texts(".breadcrumbs .button");

const calling = (...calls) => ({
  content: null,
  tool_calls: calls.map(([name, args], index) => ({
    index,
    id: `${name}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  })),
});

async function startBank() {
  const payments = [];
  const server = createServer(async (request, response) => {
    payments.push(await json(request));
    response.writeHead(200, { "content-type": "application/json" }).end('"paid"');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { payments, url: `http://127.0.0.1:${server.address().port}/pay` };
}

test("two approvals inside an agent used as a tool outlast a restart", async ({
  machine,
  model,
}) => {
  const bank = await startBank();
  const pay = { kind: "http", method: "POST", url: bank.url, body: "input", input: "Payment" };
  const tools = [{ name: "pay", description: "Pays.", approval: true, node: pay }];
  const clerk = agent("clerk", { instruction: "You are the clerk.", tools });
  machine.writeGraph("desk", { desk: { kind: "agent", tools: [clerk], output: "string" } });
  machine.rewrite("desk.graph.json", (graph) => {
    const properties = { to: { type: "string" }, amount: { type: "integer" } };
    graph.types = { Payment: { type: "object", properties, required: ["to", "amount"] } };
  });
  machine.rewrite("superstep.json", ({ models }) => {
    models.default = { provider: "openai", model: "small", base_url: model.url };
  });
  model.reply = (messages) => {
    const isClerk = JSON.stringify(messages[0]).includes("the clerk");
    if (messages.at(-1).role === "tool") return { content: isClerk ? "Paid both." : "All done." };
    return isClerk
      ? calling(["pay", { to: "first", amount: 10 }], ["pay", { to: "second", amount: 20 }])
      : calling(["clerk", { request: "Pay the two bills." }]);
  };
  const approvals = (studio) => studio.texts('.turn [aria-label^="Interrupt at"]');

  let studio = await open(machine);
  await studio.press("Chat");
  await studio.click('textarea[aria-label="Message"]');
  await studio.type("Pay my bills");
  await studio.keys(Key.Enter);
  await studio.browser.$("[role=dialog]").waitForExist();
  await studio.press("Allow");
  await eventually(() => approvals(studio)).toEqual([
    expect.stringContaining("first"),
    expect.stringContaining("second"),
  ]);
  await eventually(() => studio.attribute(row("tool clerk"), "data-status")).toBe("waiting");
  await studio.press("Approve");
  await studio.press("Answer and continue");
  await eventually(() => approvals(studio)).toEqual([expect.stringContaining("second")]);
  await eventually(() => bank.payments).toEqual([{ to: "first", amount: 10 }]);
  await eventually(() => machine.superstep("runs").status).not.toBe("running");

  await machine.quitStudio();
  studio = await open(machine);
  await studio.press("Chat");
  await eventually(() => approvals(studio)).toEqual([expect.stringContaining("second")]);
  await studio.press("Edit");
  await studio.fill("amount", "15");
  await studio.press("Answer and continue");
  await eventually(() => studio.text(".turn")).toContain("All done.");

  expect(bank.payments).toEqual([
    { to: "first", amount: 10 },
    { to: "second", amount: 15 },
  ]);
  const asked = model.requests.map(({ body }) => body.messages.map(({ role }) => role).join(" "));
  expect(asked).toEqual([
    "user",
    "system user",
    "system user assistant tool tool",
    "user assistant tool",
  ]);
  await studio.click(".chat-fold summary");
  await eventually(() => studio.text(".turn")).toMatch(/"amount":15} edited.*Paid both/);
});

function writeTeam(machine) {
  const tools = [{ name: "risk", description: "Scores.", graph: "risk.graph.json" }];
  const billing = agent("billing", { instruction: "Bill.", tools });
  machine.writeGraph("desk", { desk: { kind: "supervisor", agents: [billing], output: "string" } });
  machine.rewrite("superstep.json", ({ models }) => {
    const isWorker = "instruction is startingwith('Bill.')";
    models.default.rules = [
      { when: `${isWorker} and tool_results.risk is defined`, say: "It is low." },
      { when: isWorker, call: { risk: "{'order_id': 'A-1001'}" } },
      { when: "messages | length > 2", say: "Billing says that it is low." },
      { call: { transfer_to_agent: "{'agent_name': 'billing'}" } },
    ];
  });
}

test("a run pauses and steps inside a sub-agent, and shows who has control", async ({
  machine,
}) => {
  writeTeam(machine);
  const studio = await open(machine);
  await studio.doubleClick(`${studio.node("desk")} strong`);
  await eventually(() => studio.nodeNames()).toEqual(
    expect.arrayContaining(["model", "tools", "billing", "answer"]),
  );
  await studio.doubleClick(`${studio.node("billing")} strong`);
  await eventually(() => trail(studio)).toEqual(["desk", "desk", "billing"]);
  await studio.select("tools");
  await studio.keys(Key.F9);

  await studio.press("Chat");
  await studio.click('textarea[aria-label="Message"]');
  await studio.type("Is it risky?");
  await studio.keys(Key.Enter);
  await eventually(() => studio.nodeStatus("tools")).toBe("queued");
  await eventually(() => studio.nodeStatus("model")).toBe("done");
  await eventually(() => studio.text(".agent-bar [aria-current=true]")).toBe("billing");

  await studio.select("model");
  await studio.keys(Key.F10);
  await eventually(() => studio.attribute(row("tool risk"), "data-status")).toBe("done");
  await eventually(() => studio.nodeStatus("model")).toBe("queued");
  await studio.doubleClick(row("tool risk"));
  await eventually(() => trail(studio)).toEqual(["desk", "desk", "billing", "risk"]);
  await eventually(() => studio.nodeStatus("score")).toBe("done");

  await studio.press("Chat");
  await studio.press("Go on");
  await eventually(() => studio.text(".turn")).toMatch(
    /desk Hands over to billing billing risk .* It is low\. desk Billing says/,
  );
  await eventually(() => studio.texts(".agent-bar button")).toEqual(["desk", "billing", "desk"]);
});

test("tools and sub-agents are added, changed and removed on the card", async ({ machine }) => {
  writeTeam(machine);
  const studio = await open(machine);
  const saved = () => JSON.parse(machine.read("desk.graph.json")).nodes.desk;
  await studio.select("desk");
  await studio.press("Attach to desk");
  await studio.pick("Graph: order-total.graph.json");
  await studio.browser.$(row("tool order-total")).waitForExist();
  await studio.fill("name", "total");
  await studio.select("desk");
  await studio.browser.$(row("tool total")).waitForExist();
  await studio.press("Attach to desk");
  await studio.pick("Sub-agent: agent");
  await studio.browser.$(`${row("sub-agent agent")} [aria-label=error]`).waitForExist();
  await eventually(() => studio.text(row("sub-agent billing"))).toBe("billing 1 tool");
  await studio.click(row("sub-agent billing"));
  await studio.press("Remove billing from desk");
  await eventually(() => studio.text(".tray")).not.toContain("billing");

  await studio.keys(Key.Ctrl, "s");
  await eventually(saved).toMatchObject({
    agents: [{ name: "agent", node: { kind: "agent" } }],
    tools: [{ name: "total", graph: "order-total.graph.json" }],
  });
});
