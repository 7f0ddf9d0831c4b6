import type { Rect } from "@xyflow/react";
import { expect, test } from "vitest";
import { labelPlace, type Route, routeAll } from "./routing";

const card = (column: number, row: number): Rect => ({
  x: column * 280,
  y: row * 130,
  width: 200,
  height: 72,
});
const link = (source: string, target: string) => ({
  id: source + target,
  source,
  target,
  labelled: false,
});

function passesThrough(route: Route, { x, y, width, height }: Rect) {
  return route.slice(1).some((b, index) => {
    const a = route[index];
    const across = Math.max(a.x, b.x) > x && Math.min(a.x, b.x) < x + width;
    return across && Math.max(a.y, b.y) > y && Math.min(a.y, b.y) < y + height;
  });
}

test("neighbours are joined by a straight wire", () => {
  const cards = new Map(Object.entries({ a: card(0, 0), b: card(1, 0) }));
  expect(routeAll(cards, [link("a", "b")]).get("ab")).toEqual([
    { x: 200, y: 36 },
    { x: 280, y: 36 },
  ]);
});

test("on a full grid, no wire between any two cards passes through a card", () => {
  const cards = new Map(
    Array.from({ length: 12 }, (_, n) => [`${n};`, card(n % 4, Math.floor(n / 4))]),
  );
  for (const source of cards.keys()) {
    for (const target of cards.keys()) {
      const [route] = routeAll(cards, [link(source, target)]).values();
      expect(route.length).toBeGreaterThan(1);
      const crossed = [...cards].filter(([, box]) => passesThrough(route, box));
      expect(crossed, `${source} to ${target}`).toEqual([]);
    }
  }
});

test("the label of a wire from a card to itself hangs away from the card", () => {
  const points = routeAll(new Map([["a", card(0, 0)]]), [link("a", "a")]).get("aa") ?? [];
  const { x, side } = labelPlace(points);
  expect(side).toBe(Math.sign(x - 100));
});

test("a label hangs outside a tight corner, and is centred on a wide one", () => {
  const corner = (x: number) => [
    { x: 0, y: 0 },
    { x, y: 0 },
    { x, y: 300 },
  ];
  expect([-40, 40, 200].map((x) => labelPlace(corner(x)).side)).toEqual([-1, 1, 0]);
});
