import { expect } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

const REFUND = "refund-risk.graph.json";

test("a graph is drawn, configured, undone, saved and run", async ({ machine, studio }) => {
  await studio.press("New graph");
  await studio.fill("Name", "double");
  await studio.press("Create");
  await eventually(() => studio.nodeNames()).toEqual(["start", "end"]);

  await studio.clickWire("start", "end");
  await studio.keys(Key.Delete);
  await eventually(() => studio.wires()).toEqual([]);

  await studio.press("Add a node");
  await studio.pick("transform");
  await studio.fill("expr", "input * 2");
  await studio.press("Rename the node");
  await studio.fill("Name", "twice");
  await studio.press("Rename");
  await eventually(() => studio.nodeNames()).toContain("twice");
  await studio.connect("twice", "end");
  await eventually(() => studio.wires()).toEqual(["start>twice", "twice>end"]);

  await studio.select("twice");
  await studio.keys(Key.Delete);
  await eventually(() => studio.nodeNames()).not.toContain("twice");
  await studio.keys(Key.Ctrl, "z");
  await eventually(() => studio.nodeNames()).toContain("twice");
  await studio.press("Redo");
  await eventually(() => studio.nodeNames()).not.toContain("twice");
  await studio.press("Undo");
  await eventually(() => studio.nodeNames()).toContain("twice");

  await studio.keys(Key.Ctrl, "s");
  await eventually(() => JSON.parse(machine.read("double.graph.json"))).toMatchObject({
    nodes: { twice: { kind: "transform", expr: "input * 2" } },
    edges: [
      { from: "start", to: "twice" },
      { from: "twice", to: "end" },
    ],
  });

  // Neither this number nor its double fits in a JavaScript number.
  await studio.click("[role=tab][name=Run]");
  await studio.fill("Input: any", "9007199254740993");
  await studio.keys(Key.Ctrl, Key.Enter);
  await eventually(() => studio.panel("Output")).toContain("18014398509481986");
});

test("a type mismatch is shown on its edge until the edge goes", async ({ studio }) => {
  await studio.connect("approve", "end");
  await studio.typeInto("[aria-label=Condition]", `not output${Key.Enter}`);
  await eventually(() => studio.text('.wire-label[data-wire="error"]')).toContain("boolean");

  await studio.press("Problems");
  await studio.click("[aria-label=Problems] .list-row");
  await eventually(() => studio.panel("Settings")).toContain("approve → end");
  await studio.press("Delete the edge");
  await eventually(() => studio.panel("Problems")).toContain("No problems");
});

test("a branch case, a type and a node's place are edited and saved", async ({
  machine,
  studio,
}) => {
  await studio.select("approve");
  await studio.fill("Case 1 condition", "output == true");
  await studio.select("start");
  await eventually(() => studio.text(".wire-label")).toContain("output == true");
  await studio.press("New type");
  await studio.fill("Name", "Note");
  await studio.press("Add");
  await eventually(() => studio.text("[aria-label='All types']")).toContain("Note");
  await studio.press("Done");

  const before = JSON.parse(machine.read(REFUND));
  await studio.drag("ask_reason", 0, 40);
  await studio.press("Save");
  await eventually(() => JSON.parse(machine.read(REFUND)).types.Note).toBeDefined();
  const after = JSON.parse(machine.read(REFUND));
  expect(after.branches.find(({ from }) => from === "approve").cases[0].when).toBe(
    "output == true",
  );
  expect(after.layout.ask_reason[1]).toBeGreaterThan(before.layout.ask_reason[1]);
});

test("a change on disk reloads, but never over unsaved edits", async ({ machine, studio }) => {
  const describe = (text) =>
    machine.rewrite(REFUND, (graph) => Object.assign(graph.nodes.validate, { description: text }));
  const card = () => studio.text(studio.node("validate"));

  describe("From an editor");
  await eventually(card).toContain("From an editor");

  await studio.select("validate");
  await studio.fill("description", "From the window");
  await studio.select("start");
  await eventually(card).toContain("From the window");
  describe("From git");
  await eventually(() => studio.text("main")).toContain("changed on disk");
  await eventually(() => card()).toContain("From the window");
  await studio.press("Save");
  await eventually(() => studio.text(".toast")).toContain(REFUND);
  expect(machine.read(REFUND)).toContain("From git");

  await studio.press("Keep mine");
  await eventually(() => machine.read(REFUND)).toContain("From the window");

  const good = machine.read(REFUND);
  machine.write(REFUND, `<<<<<<< HEAD\n${good}`);
  await eventually(() => studio.text("main")).toContain("line 1");
  machine.write(REFUND, good);
  await eventually(card).toContain("From the window");
});

test("keys pressed in a panel do not delete from the canvas", async ({ studio }) => {
  const wires = await studio.wires();
  await studio.select("approve");
  await studio.click("[aria-label=Settings] .title");
  await studio.keys(Key.Ctrl, "a");
  await studio.keys(Key.Backspace);
  await studio.fill("description", "Still here");
  await studio.select("start");
  await eventually(() => studio.text(studio.node("approve"))).toContain("Still here");
  await eventually(() => studio.wires()).toEqual(wires);
});

test("unsaved edits come back after the app is killed", async ({ machine, studio }) => {
  await studio.select("validate");
  await studio.fill("description", "Never saved");
  await studio.select("approve");
  await eventually(() => studio.text(studio.node("validate"))).toContain("Never saved");
  await studio.fill("description", "Still typing");
  await eventually(() => machine.filesWith("Still typing")).not.toEqual([]);
  await machine.killStudio();
  expect(machine.read(REFUND)).not.toContain("Never saved");

  const again = await machine.openStudio();
  await eventually(() => again.text(again.node("validate"))).toContain("Never saved");
  await eventually(() => again.text(again.node("approve"))).toContain("Still typing");
  await again.press("Save them");
  await eventually(() => machine.read(REFUND)).toContain("Never saved");
});
