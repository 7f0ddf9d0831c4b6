import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

const CONDITION = "[aria-label=Condition]";
const SELECTED = ".react-flow__node.selected strong";

/** Adds a node after the selected one, found by a word that is not its kind's name. */
async function add(studio, word, kind) {
  await studio.keys("n");
  await studio.typeInto("[cmdk-input]", word);
  await eventually(() => studio.attribute("[data-selected=true][cmdk-item]", "data-value")).toBe(
    kind,
  );
  await studio.keys(Key.Enter);
}

async function fix(studio, label) {
  await studio.click(`//*[@aria-label="Settings"]//button[normalize-space()="${label}"]`);
}

test("a refund flow is built in an empty folder, by forms and fixes alone", async ({ machine }) => {
  const seed = join(machine.workspace, "shop.sql");
  machine.workspace = join(machine.home, "empty");
  mkdirSync(machine.workspace);
  copyFileSync(seed, join(machine.workspace, "shop.sql"));
  const studio = await machine.openStudio([machine.workspace], ".stage .empty");

  await studio.press("New graph");
  await studio.typeInto("[aria-label=Name]", `refund${Key.Enter}`);
  await studio.select("start");
  await studio.press("New input type");
  await studio.typeInto("[aria-label=Name]", `Request${Key.Enter}`);
  await studio.fill("Add a field to Request", `id${Key.Enter}`);
  await studio.press("Done");

  await studio.select("start");
  await add(studio, "database", "sql");
  await eventually(() => studio.panel("Settings")).toContain("add a database");
  await studio.press("Edit connections");
  await studio.press("Add a connection");
  await studio.pick("SQLite database");
  await studio.click("[role=dialog] [aria-label=name]");
  await studio.type(`shop${Key.Tab}shop.db${Key.Tab}shop.sql`);
  await studio.press("Save");
  await eventually(() => studio.text("[aria-label='All connections']")).toContain("shop.db");
  await studio.press("Close");
  await fix(studio, "Use shop");
  await studio.fill("query", "SELECT amount FROM orders WHERE id = :id");
  await studio.choose("result", "one");

  // The output's type is inferred from a trial.
  await studio.press("Try this node");
  await studio.typeInto("[aria-label=id]", "A-1003");
  await studio.keys(Key.Ctrl, Key.Enter);
  await eventually(() => studio.panel("Output")).toContain("74900");
  await studio.click("[role=tab][name=Settings]");
  await studio.press("New output type");
  await studio.typeInto("[aria-label=Name]", `Order${Key.Enter}`);
  await studio.browser.$("[aria-label='Name of Order.amount']").waitForExist();
  await studio.press("Done");

  await studio.select("sql");
  await add(studio, "approval", "ask");
  await studio.fill("question", "Refund {{ input.amount }}?");
  await eventually(() => studio.text(".preview")).toBe("Refund 74900?");
  await studio.select("ask");
  await add(studio, "update", "sql");
  await eventually(() => studio.text(SELECTED)).toBe("sql_2");
  await fix(studio, "Use shop");
  await studio.fill("query", "UPDATE orders SET status = :status WHERE id = :id");
  await studio.choose("result", "changes");
  await studio.select("sql_2");
  await fix(studio, "Use start.id");
  await eventually(() => studio.editorText("params id")).toBe("start.id");
  await studio.press("Add params");
  await studio.typeInto("[aria-label='New params name']", `status${Key.Enter}`);
  await studio.typeInto("[aria-label='params status']", "'refunded'");

  // The second arm starts at the dot where the first, still selected, does.
  await studio.clickWire("ask", "sql_2");
  await add(studio, "if", "branch");
  await studio.typeInto(CONDITION, `output${Key.Enter}`);
  await eventually(() => studio.panel("Settings")).toContain("no else");
  await studio.connect("ask", "end");
  await studio.typeInto(CONDITION, Key.Backspace + Key.Enter);
  await eventually(() => studio.text(".wire-label")).toBe("output else");

  await studio.click("[role=tab][name=Run]");
  await studio.fill("id", "A-1003");
  await studio.press("Start a run");
  await studio.press("Yes");
  await studio.press("Answer and continue");
  await eventually(() => studio.runStatus()).toBe("completed");
  await eventually(() => studio.panel("Output")).toMatch(/\b1$/);
});

test("deleting a node leads its wires past it, as one undo step", async ({ machine }) => {
  machine.writeGraph("line", { a: { kind: "passthrough" }, b: { kind: "passthrough" } });
  const studio = await machine.openStudio([join(machine.workspace, "line.graph.json")]);
  await studio.select("a");
  await studio.keys(Key.Delete);
  await eventually(() => studio.wires()).toEqual(["b>end", "start>b"]);
  await studio.keys(Key.Ctrl, "z");
  await eventually(() => studio.wires()).toEqual(["a>b", "b>end", "start>a"]);
});
