import { expect, test } from "vitest";
import { arrange } from "./arrange";
import { Grid, meet } from "./geometry";

function seeded(seed: number) {
  let state = seed;
  return (below: number) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}

const wire = (from: number, to: number) => ({
  id: "",
  source: `${from}`,
  target: `${to}`,
  arms: [],
});
const cards = (count: number, height = () => 72) =>
  new Map(Array.from({ length: count }, (_, n) => [`${n}`, { width: 200, height: height() }]));

test.each([3, 12, 40, 400])("%i cards with random wires and loops never overlap", (count) => {
  const random = seeded(count);
  const wires = Array.from({ length: count + 5 }, () => wire(random(count), random(count)));
  const boxes = [
    ...arrange(
      cards(count, () => 72 + 22 * random(4)),
      wires,
    ).values(),
  ];
  expect(boxes).toHaveLength(count);
  expect(boxes.filter((a) => boxes.some((b) => a !== b && meet(a, b)))).toEqual([]);
});

test("a wire that closes a loop leaves the order of a chain as it is", () => {
  const chain = [wire(0, 1), wire(1, 2), wire(2, 3)];
  expect(arrange(cards(4), [wire(3, 1), wire(2, 2), ...chain])).toEqual(arrange(cards(4), chain));
});

test("a grid finds exactly what a full search finds, at any size", () => {
  const random = seeded(7);
  const extent = () => 1 + random(10 ** (1 + random(5)));
  const box = () => ({
    x: random(9000) - 4500,
    y: random(9000) - 4500,
    width: extent(),
    height: extent(),
  });
  const boxes = Array.from({ length: 200 }, box);
  const grid = new Grid<number>();
  for (const [index, one] of boxes.entries()) grid.add(one, index);
  for (const area of Array.from({ length: 100 }, box)) {
    const expected = boxes.flatMap((one, index) => (meet(one, area) ? [index] : []));
    expect(grid.within(area).sort((a, b) => a - b)).toEqual(expected);
  }
});
