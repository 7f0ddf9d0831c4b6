import { join } from "node:path";
import { expect } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

const CONDITION = "[aria-label=Condition]";
const open = (machine, name) => machine.openStudio([join(machine.workspace, `${name}.graph.json`)]);

async function saved(machine, studio, name) {
  await studio.keys(Key.Ctrl, "s");
  await eventually(() => studio.texts("[aria-label='Unsaved edits']")).toEqual([]);
  return JSON.parse(machine.read(`${name}.graph.json`));
}

/** Renames the node that has just been added, by keyboard. */
async function call(studio, kind, name) {
  await eventually(() => studio.text(".react-flow__node.selected strong")).toBe(kind);
  await studio.keys(Key.F2);
  await studio.typeInto("[aria-label=Name]", name + Key.Enter);
  await eventually(() => studio.text(".react-flow__node.selected strong")).toBe(name);
}

test("a flow with a type, a model, a question, a branch and a loop is built and run", async ({
  machine,
  model,
}) => {
  let drafts = 0;
  model.reply = () => ({ content: `Draft ${++drafts}` });
  machine.rewrite("superstep.json", ({ models }) => {
    models.writer = { provider: "openai", base_url: model.url, model: "small" };
  });
  const studio = await machine.openStudio();
  await studio.keys(Key.Ctrl, "n");
  await studio.typeInto("[aria-label=Name]", `letter${Key.Enter}`);
  await eventually(() => studio.nodeNames()).toEqual(["start", "end"]);

  await studio.select("start");
  await studio.press("New input type");
  await studio.typeInto("[aria-label=Name]", `Brief${Key.Enter}`);
  await studio.fill("Add a field to Brief", `topic${Key.Enter}words${Key.Enter}`);
  await studio.choose("Type of Brief.words", "integer");
  await studio.press("Done");
  await eventually(() => studio.text(studio.node("start"))).toContain("Brief");

  await studio.select("start");
  await studio.keys("n");
  await studio.search("model");
  await call(studio, "model", "write");
  await studio.choose("model", "writer");
  await studio.choose("output", "string");
  await studio.fill("prompt", "Write about {{ start.to");
  const completions = ".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)";
  await eventually(() => studio.text(completions)).toContain("topic");
  await studio.click(`${completions} li`);
  await studio.type(" }}");

  await studio.select("write");
  await studio.keys("n");
  await studio.search("ask");
  await call(studio, "ask", "approve");
  await studio.fill("question", "Send {{ input }}?");
  await studio.choose("output", "boolean");

  // The wire to the end becomes a case, and gets a node that fetches the draft.
  await studio.clickWire("approve", "end");
  await studio.keys("b");
  await studio.typeInto(CONDITION, `output${Key.Enter}`);
  await eventually(() => studio.text(".wire-label")).toContain("output");
  await studio.press("Insert a node");
  await studio.pick("transform");
  await call(studio, "transform", "send");
  await studio.fill("expr", "nodes.write");

  await studio.connect("approve", "write");
  await studio.typeInto(CONDITION, Key.Backspace + Key.Enter);
  await eventually(() => studio.text(".wire-label")).toContain("else");

  const file = await saved(machine, studio, "letter");
  expect(file.types.Brief.properties).toEqual({
    topic: { type: "string" },
    words: { type: "integer" },
  });
  expect(file.branches).toEqual([
    { from: "approve", cases: [{ when: "output", to: "send" }], else: "write" },
  ]);
  expect(file.max_steps).toBeGreaterThan(5);
  expect(machine.command("check", "letter.graph.json").status).toBe(0);

  await studio.click("[role=tab][name=Run]");
  await studio.fill("topic", "otters");
  await studio.fill("words", "50");
  await studio.keys(Key.Ctrl, Key.Enter);
  await studio.press("Allow");
  for (const [draft, answer] of [
    ["Draft 1", "No"],
    ["Draft 2", "Yes"],
  ]) {
    await eventually(() => studio.panel("Run")).toContain(`Send ${draft}?`);
    await studio.press(answer);
    await studio.press("Answer and continue");
  }
  await eventually(() => studio.runStatus()).toBe("completed");
  await eventually(() => studio.panel("Output")).toContain("Draft 2");
  expect(model.requests[0].body.messages.at(-1).content).toBe("Write about otters");
});

test("wires are dropped, moved and spliced, and a note is written", async ({ machine }) => {
  machine.writeGraph("wiring", { a: { kind: "passthrough" }, b: { kind: "passthrough" } });
  const studio = await open(machine, "wiring");

  await studio.dragBetween(await studio.port("a"), await studio.pointAt(studio.node("b"), 260));
  await studio.pick("delay");
  await eventually(() => studio.wires()).toContain("a>delay");

  await studio.clickWire("a", "delay");
  const grip = await studio.pointAt("[data-grip=source]");
  await studio.dragBetween(grip, await studio.pointAt(studio.node("start")));
  await eventually(() => studio.wires()).toContain("start>delay");
  await studio.keys(Key.Delete);
  await eventually(() => studio.wires()).toEqual(["a>b", "b>end", "start>a"]);

  await studio.dragBetween(
    await studio.pointAt(studio.node("delay")),
    await studio.pointOn("b", "end"),
  );
  await eventually(() => studio.wires()).toEqual(["a>b", "b>delay", "delay>end", "start>a"]);

  await studio.press("Add a note");
  await studio.typeInto("textarea", `Waits **briefly**${Key.Escape}`);
  await eventually(() => studio.text(".note strong")).toBe("briefly");
  expect(JSON.stringify(await saved(machine, studio, "wiring"))).toContain("Waits **briefly**");
});

test("nodes are copied into another graph, and extracted into a subgraph", async ({ machine }) => {
  const step = (expr) => ({ kind: "transform", expr });
  machine.writeGraph("sums", { a: step("1"), b: step("input + 1"), c: step("input * 10") });
  machine.writeGraph("other", { z: step("0") });
  const studio = await open(machine, "sums");
  async function selectBoth() {
    const [from, to] = [
      await studio.pointAt(studio.node("b"), -150, -55),
      await studio.pointAt(studio.node("c"), 150, 55),
    ];
    const pointer = studio.browser
      .action("pointer")
      .pause(0)
      .move(from)
      .down()
      .move({ x: from.x + 9, y: from.y + 9 })
      .move(to)
      .up();
    const shift = studio.browser
      .action("key")
      .down(Key.Shift)
      .pause(0)
      .pause(0)
      .pause(0)
      .pause(0)
      .pause(0)
      .up(Key.Shift);
    await studio.browser.actions([pointer, shift]);
    await eventually(() => studio.panel("Settings")).toContain("2 nodes");
  }
  await selectBoth();
  await studio.keys(Key.Ctrl, "c");
  await studio.keys(Key.Ctrl, "g");
  await studio.typeInto("[aria-label=Name]", `scale${Key.Enter}`);
  await eventually(() => studio.wires()).toEqual(["a>scale", "scale>end", "start>a"]);
  await studio.press("Run");
  await eventually(() => studio.panel("Output")).toContain("20");

  await studio.keys(Key.Ctrl, "p");
  await studio.search("other.graph.json");
  await studio.select("z");
  await studio.keys(Key.Ctrl, "v");
  await eventually(() => studio.wires()).toEqual(["b>c", "start>z", "z>end"]);
});

test("a mismatch is mended in the mapping editor, and a misspelling by its fix", async ({
  machine,
}) => {
  const record = (name) => ({
    type: "object",
    properties: { [name]: { type: "integer" } },
    required: [name],
  });
  machine.writeGraph("mended", {
    price: { kind: "transform", expr: "{'cents': 250}", output: "Price" },
    pay: { kind: "transform", expr: "input.amuont * 2", input: "Payment" },
  });
  machine.rewrite("mended.graph.json", (graph) => {
    graph.types = { Price: record("cents"), Payment: record("amount") };
  });
  const studio = await open(machine, "mended");
  await eventually(() => studio.text('.wire-label[data-wire="error"]')).toContain("amount");
  await studio.click('.wire-label[data-wire="error"]');
  await studio.keys("m");
  await studio.press("From cents");
  await studio.press("To amount");
  await studio.press("Apply");
  await eventually(() => studio.text(".wire-label")).toBe("maps amount");

  await studio.select("pay");
  await eventually(() => studio.text(".cm-lintRange")).toBe("amuont");
  await studio.click("[data-field=expr] .fixes button");
  await eventually(() => studio.editorText("expr")).toBe("input.amount * 2");

  await studio.press("Run");
  await eventually(() => studio.panel("Output")).toContain("500");
  await studio.click("[role=tab][name=Settings]");
  await studio.fill("expr", "input.amount + 1");
  await eventually(() => studio.text(".preview")).toBe("251");

  await studio.press("Types");
  await studio.press("Payment");
  await studio.fill("Name of Payment.amount", `total${Key.Enter}`);
  await studio.press("Done");
  await eventually(() => studio.editorText("expr")).toBe("input.total + 1");
  expect((await saved(machine, studio, "mended")).edges[1].map).toEqual({ total: "cents" });
});

test("a node is tried alone, and its pin reaches studio runs only", async ({ machine }) => {
  machine.writeGraph("pinned", {
    fetch: { kind: "transform", expr: "1", output: "integer" },
    triple: { kind: "transform", expr: "input * 3", input: "integer" },
  });
  const studio = await open(machine, "pinned");
  await studio.select("triple");
  await studio.press("Try this node");
  await studio.fill("Input", "7");
  await studio.press("Try");
  await eventually(() => studio.panel("Output")).toContain("21");

  await studio.select("fetch");
  await studio.keys("p");
  await studio.fill("Output", "100");
  await studio.press("Pin");
  await eventually(() => studio.text("main")).toContain("pinned output of fetch");
  await studio.press("Run");
  await eventually(() => studio.panel("Output")).toContain("300");
  expect(machine.superstep("run", "pinned.graph.json", "--input", "null").output).toBe(3);

  await studio.click("[role=tab][name=Settings]");
  await studio.fill("expr", "2");
  await studio.select("start");
  await eventually(() => studio.text(studio.node("fetch"))).toContain("stale");
});

test("a graph is made from an example, renamed, deleted and restored", async ({
  machine,
  studio,
}) => {
  const graphs = () => studio.texts("[aria-label=Graphs] .list-row");
  await studio.press("New graph");
  await studio.fill("Name", "mine");
  await studio.choose("Start from", "order-total");
  await studio.press("Create");
  await eventually(() => studio.text("[aria-label=Breadcrumbs]")).toBe("mine");

  await studio.command("Rename the graph");
  await studio.typeInto("[aria-label=Name]", `totals${Key.Enter}`);
  await eventually(() => studio.text("[aria-label=Breadcrumbs]")).toBe("totals");
  const text = machine.read("totals.graph.json");

  await studio.command("Delete the graph");
  await eventually(graphs).not.toContain("totals");
  await studio.press("Restore");
  await eventually(graphs).toContain("totals");
  expect(machine.read("totals.graph.json")).toBe(text);
});

test("a big graph draws only what is in view, and find goes anywhere in it", async ({
  machine,
}) => {
  const node = (n) => [`n${n}`, { kind: "transform", expr: `input + ${n}` }];
  machine.writeGraph("big", Object.fromEntries(Array.from({ length: 1000 }, (_, n) => node(n))));
  const studio = await open(machine, "big");
  expect((await studio.nodeNames()).length).toBeLessThan(100);
  await studio.keys(Key.Ctrl, "f");
  await studio.search("n750");
  await eventually(() => studio.wires()).toContain("n750>n751");
  expect(await studio.nodeNames()).not.toContain("n1");
});
