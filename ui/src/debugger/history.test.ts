import { expect, test } from "vitest";
import type { Step } from "../bindings";
import { landings, type Move } from "./history";

// The root calls `sub` twice, and `subtle` is a graph beside it.
const steps = (
  [
    ["", 0],
    ["sub", 0],
    ["subtle", 0],
    ["sub", 1],
    ["", 1],
    ["sub", 0],
    ["sub", 1],
    ["", 2],
  ] as const
).map(([graph, number], id) => ({ id, graph, number, items: [] }) as unknown as Step);

test.each<[number, Move, number | undefined]>([
  [0, "over", 4],
  [0, "in", 1],
  [1, "over", 3],
  [3, "over", 4],
  [1, "out", 4],
  [6, "back", 5],
  [5, "back", 4],
  [7, "back", 4],
  [0, "back", undefined],
  [4, "out", undefined],
])("from step %i, %s leads to %s", (from, move, to) => {
  const [first] = landings(steps, steps[from] as Step, from, move);
  expect(first?.id).toBe(to);
});
