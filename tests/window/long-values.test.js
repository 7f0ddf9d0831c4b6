import { join } from "node:path";
import { expect } from "vitest";
import { eventually, test } from "./fixture.js";

test("a long text is drawn a page at a time, with every character whole", async ({ machine }) => {
  // The first page would end in the middle of an emoji.
  const code = 'return "a" + "😀".repeat(8000) + " the end"';
  machine.writeGraph("long", { write: { kind: "script", code } });
  const studio = await machine.openStudio([join(machine.workspace, "long.graph.json")]);
  await studio.click('.toolbar [aria-label="Run"]');
  const result = () => studio.text("[aria-label=Output] .json-string");
  await eventually(result).toMatch(/😀\s?6008 more characters…/u);
  expect(await result()).not.toContain("the end");
  await studio.click("[aria-label=Output] .more");
  await eventually(result).toBe(`"a${"😀".repeat(8000)} the end"`);
});
