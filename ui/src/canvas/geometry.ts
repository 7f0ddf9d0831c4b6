import type { XYPosition as Point, Rect } from "@xyflow/react";

export const right = (rect: Rect) => rect.x + rect.width;
export const bottom = (rect: Rect) => rect.y + rect.height;
export const corners = (rect: Rect) => [rect, { x: right(rect), y: bottom(rect) }];
export const middle = (rect: Rect) => ({ x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 });

export const meet = (a: Rect, b: Rect) =>
  a.x < right(b) && b.x < right(a) && a.y < bottom(b) && b.y < bottom(a);

export const holds = (outer: Rect, inner: Rect) =>
  outer.x <= inner.x &&
  outer.y <= inner.y &&
  right(inner) <= right(outer) &&
  bottom(inner) <= bottom(outer);

export function around(points: Point[], margin: number): Rect {
  let [left, top, far, low] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y } of points) {
    left = Math.min(left, x);
    top = Math.min(top, y);
    far = Math.max(far, x);
    low = Math.max(low, y);
  }
  const both = 2 * margin;
  return { x: left - margin, y: top - margin, width: far - left + both, height: low - top + both };
}

const CELL = 512;
const MOST_CELLS = 64;

/** Finds what lies in an area without looking at everything. */
export class Grid<T> {
  #all: Entry<T>[] = [];
  #large: Entry<T>[] = [];
  #cells = new Map<number, Entry<T>[]>();

  add(box: Rect, item: T) {
    const entry = { box, item };
    this.#all.push(entry);
    const keys = cellsOf(box);
    if (!keys) this.#large.push(entry);
    for (const key of keys ?? [])
      this.#cells.get(key)?.push(entry) ?? this.#cells.set(key, [entry]);
  }

  within(area: Rect): T[] {
    const keys = cellsOf(area);
    const lists = keys ? [...keys.map((key) => this.#cells.get(key)), this.#large] : [this.#all];
    const found = new Set<T>();
    for (const list of lists) {
      for (const { box, item } of list ?? []) if (meet(box, area)) found.add(item);
    }
    return [...found];
  }
}

type Entry<T> = { box: Rect; item: T };

/**
 * Nothing for a box so large that listing its cells would cost more than it saves.
 * Cells that are very far apart may share a number, which only costs a look.
 */
function cellsOf(box: Rect): number[] | undefined {
  const [left, top] = [Math.floor(box.x / CELL), Math.floor(box.y / CELL)];
  const columns = Math.floor(right(box) / CELL) - left + 1;
  const count = columns * (Math.floor(bottom(box) / CELL) - top + 1);
  if (!(count <= MOST_CELLS)) return undefined;
  const keys = [];
  for (let n = 0; n < count; n++) {
    keys.push(((left + (n % columns)) << 16) + top + Math.floor(n / columns));
  }
  return keys;
}
