// Automatic layout, from top to bottom. A wire that closes a loop does not affect the order.
import { Graph, layout } from "@dagrejs/dagre";
import type { Dimensions, Rect } from "@xyflow/react";
import type { Wire } from "./wires";

export const GAP = 56;
/** dagre's time grows faster than the graph, so larger ones are laid out in plain rows. */
const MOST_FOR_DAGRE = 150;

type Sizes = Map<string, Dimensions>;

export function arrange(sizes: Sizes, wires: Wire[]): Map<string, Rect> {
  const inner = wires.filter(({ source, target }) => sizes.has(source) && sizes.has(target));
  const { order, forward } = withoutLoops([...sizes.keys()], inner);
  return sizes.size > MOST_FOR_DAGRE ? inRows(sizes, order, forward) : byDagre(sizes, forward);
}

/** Orders nodes as a walk from the first meets them, and drops the wires that lead back. */
function withoutLoops(names: string[], wires: Wire[]) {
  const leaving = new Map(names.map((name) => [name, [] as string[]]));
  for (const { source, target } of wires) leaving.get(source)?.push(target);
  const finished: string[] = [];
  const seen = new Set<string>();
  for (const root of names) {
    const path = seen.has(root) ? [] : [root];
    for (let at = path.at(-1); at !== undefined; at = path.at(-1)) {
      seen.add(at);
      const next = leaving.get(at)?.pop();
      if (next === undefined) finished.push(...path.splice(-1));
      else if (!seen.has(next)) path.push(next);
    }
  }
  const order = finished.reverse();
  const place = new Map(order.map((name, index) => [name, index]));
  const rank = (name: string) => place.get(name) ?? 0;
  const forward = wires.filter(({ source, target }) => rank(source) < rank(target));
  return { order, forward: forward.sort((a, b) => rank(a.source) - rank(b.source)) };
}

function byDagre(sizes: Sizes, wires: Wire[]): Map<string, Rect> {
  const graph = new Graph();
  graph.setGraph({ rankdir: "TB", nodesep: GAP, ranksep: GAP });
  // dagre keys plain objects by id, so it is given numbers rather than users' names.
  const ids = new Map([...sizes.keys()].map((name, index) => [name, String(index)]));
  const id = (name: string) => ids.get(name) ?? "";
  for (const [name, size] of sizes) graph.setNode(id(name), { ...size });
  for (const { source, target } of wires) graph.setEdge(id(source), id(target), {});
  layout(graph);
  return new Map(
    [...sizes].map(([name, size]) => {
      const { x = 0, y = 0 } = graph.node(id(name));
      const corner = { x: Math.round(x - size.width / 2), y: Math.round(y - size.height / 2) };
      return [name, { ...corner, ...size }];
    }),
  );
}

/** One row for each depth. The rows snake down and up in columns, to keep the whole compact. */
function inRows(sizes: Sizes, order: string[], wires: Wire[]): Map<string, Rect> {
  const depths = new Map<string, number>();
  for (const { source, target } of wires) {
    depths.set(target, Math.max(depths.get(target) ?? 0, (depths.get(source) ?? 0) + 1));
  }
  const byDepth: string[][] = [];
  for (const name of order) {
    const depth = depths.get(name) ?? 0;
    byDepth[depth] ??= [];
    byDepth[depth].push(name);
  }
  const side = Math.ceil(Math.sqrt(sizes.size));
  const rows = byDepth.flatMap((row) => chunks(row, side));
  const all = [...sizes.values()];
  const across = all.reduce((most, { width }) => Math.max(most, width), 0) + GAP;
  const down = all.reduce((most, { height }) => Math.max(most, height), 0) + GAP;

  const boxes = new Map<string, Rect>();
  let left = 0;
  for (const [turn, column] of chunks(rows, side).entries()) {
    for (const [step, row] of column.entries()) {
      const y = (turn % 2 === 0 ? step : side - 1 - step) * down;
      for (const [index, name] of row.entries()) {
        boxes.set(name, { x: left + index * across, y, width: 0, height: 0, ...sizes.get(name) });
      }
    }
    left += Math.max(...column.map((row) => row.length)) * across;
  }
  return boxes;
}

function chunks<T>(items: T[], size: number): T[][] {
  const length = Math.ceil(items.length / size);
  return Array.from({ length }, (_, n) => items.slice(n * size, (n + 1) * size));
}
