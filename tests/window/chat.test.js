import { join } from "node:path";
import { expect } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

async function openChat(machine, graph = "reply") {
  const studio = await machine.openStudio([join(machine.workspace, `${graph}.graph.json`)]);
  await studio.press("Chat");
  return studio;
}

async function say(studio, words) {
  await studio.click('textarea[aria-label="Message"]');
  await studio.type(words);
  await studio.press("Send");
}

test("a conversation is Markdown that loads nothing, and outlasts a restart", async ({
  machine,
  model,
}) => {
  machine.rewrite("superstep.json", ({ models }) => {
    models.default = { provider: "openai", model: "small", base_url: model.url };
  });
  const markdown = [
    "It takes **five days**.",
    `![chart](${model.origin}/chart.png) <img src="${model.origin}/raw.png">`,
    `[more](${model.origin}/more) [script](javascript:alert(1))`,
    "| a | b |\n|-|-|\n| 1 | 2 |",
  ];
  model.reply = (messages) =>
    messages.length === 2
      ? { content: markdown.join("\n\n"), reasoning_content: "The policy says five." }
      : { content: `You first said: ${messages[1].content}` };

  let studio = await openChat(machine);
  await say(studio, "How long?");
  await studio.browser.$("[role=dialog]").waitForExist();
  await studio.press("Allow");
  await eventually(() => studio.attribute(".turn", "data-status")).toBe("completed");
  await eventually(() => studio.texts(".markdown :is(strong, td)")).toEqual([
    "five days",
    "1",
    "2",
  ]);
  await eventually(() => studio.texts(".turn :is(img, a, [src], [href])")).toEqual([]);
  await eventually(() => studio.text(".turn")).toContain("<img src=");
  expect(await studio.text(".turn")).not.toContain("The policy");
  await studio.click(".chat-fold summary");
  await eventually(() => studio.text(".turn")).toContain("The policy says five.");
  const firstRun = await studio.attribute(".run-link", "title");

  await machine.quitStudio();
  studio = await openChat(machine);
  await eventually(() => studio.text(".turn")).toContain("five days");
  await say(studio, "And then?");
  await eventually(() => studio.text(".turn")).toContain("You first said: How long?");
  await studio.press("Show the run of turn 1");
  await eventually(async () => `Run ${await studio.runId()}`).toBe(firstRun);
  expect(model.requests).toHaveLength(2);

  await studio.press("New thread");
  await eventually(() => studio.texts(".turn")).toEqual([]);
  // The command blocks this process, and with it the model server.
  machine.rewrite("superstep.json", ({ models }) => {
    const rules = [{ say: "You first said: {{ messages[1].content }}" }];
    models.default = { provider: "scripted", rules };
  });
  machine.superstep("run", "reply.graph.json", "--thread", "shell", "--input", '"From a shell"');
  await studio.press("Open a thread");
  await studio.pick("shell");
  await eventually(() => studio.texts(".turn .said")).toEqual(["From a shell"]);
  machine.superstep("run", "reply.graph.json", "--thread", "shell", "--input", '"Again"');
  await eventually(() => studio.text(".turn")).toContain(
    "Again answer You first said: From a shell",
  );
});

test("a reply streams, and a stopped turn is abandoned only on purpose", async ({ machine }) => {
  machine.rewrite("superstep.json", ({ models }) => {
    const endless = { match: "^Ramble", say: "and so on ".repeat(5000) };
    models.default.rules = [endless, { say: "Briefly, yes." }];
  });
  const studio = await openChat(machine);
  await say(studio, "Ramble");
  await eventually(() => studio.text(".turn[data-status=running]")).toContain("and so on and so");
  await studio.press("Stop this turn");
  await eventually(() => studio.attribute(".turn", "data-status")).toBe("paused");

  await studio.click('textarea[aria-label="Message"]');
  await studio.type("Be brief");
  await studio.keys(Key.Enter);
  await studio.press("Abandon it and send");
  await eventually(() => studio.texts(".turn")).toEqual([
    expect.stringContaining("Left unfinished"),
    expect.stringContaining("Briefly, yes."),
  ]);
});

test("a turn that met a limit goes on once the limit is raised", async ({ machine }) => {
  const limit = (max_iterations) =>
    machine.rewrite("risk-report.graph.json", ({ nodes }) => {
      Object.assign(nodes.reporter, { max_iterations });
    });
  limit(1);
  const studio = await openChat(machine, "risk-report");
  const marks = (status) =>
    studio.texts(`[aria-label="To-do list"] li:has([aria-label=${status}])`);
  await say(studio, "Report on A-1003");
  await eventually(() => studio.text(".turn")).toContain("raise max_iterations");
  await eventually(() => marks("in_progress")).toEqual(["Study the order"]);

  limit(5);
  await studio.press("As it is now");
  await studio.press("Try again");
  await eventually(() => studio.text(".turn")).toContain("The report is in");
  await eventually(() => marks("completed")).toHaveLength(2);
  await eventually(() => marks("in_progress")).toEqual([]);
});

test("agents that work side by side are not shown as taking turns", async ({ machine }) => {
  const studio = await openChat(machine, "order-briefing");
  await say(studio, "Brief me on A-1002");
  await eventually(() => studio.attribute(".turn", "data-status")).toBe("completed");
  await studio.browser
    .$(".agent-bar [aria-label=beside] + button + [aria-label=then]")
    .waitForExist();
  await eventually(async () => (await studio.texts(".agent-bar button")).at(-1)).toBe("editor");
});
