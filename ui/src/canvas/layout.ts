import { Graph, layout } from "@dagrejs/dagre";
import type { Rect } from "@xyflow/react";
import type { Edit, Outline, Position } from "../bindings";
import { wiresOf } from "./wires";

export const CARD = { width: 200, height: 72 };
const TERMINAL = { width: 200, height: 36 };
const GAP = 56;

export const isTerminal = (name: string) => name === "start" || name === "end";
const sizeOf = (name: string) => (isTerminal(name) ? TERMINAL : CARD);

function positionsOf({ start, nodes, end }: Outline): [string, Position | null][] {
  const inner = nodes.map(({ name, position }): [string, Position | null] => [name, position]);
  return [["start", start], ...inner, ["end", end]];
}

/** Lays the named nodes out from top to bottom, starting at `top`. */
function arrange(outline: Outline, names: string[], top: number): [string, Rect][] {
  const graph = new Graph();
  graph.setGraph({ rankdir: "TB", nodesep: GAP, ranksep: GAP });
  // dagre keys plain objects by id, so it is given numbers rather than users' names.
  const ids = new Map(names.map((name, index) => [name, String(index)]));
  for (const [name, id] of ids) graph.setNode(id, { ...sizeOf(name) });
  for (const { source, target } of wiresOf(outline)) {
    const [from, to] = [ids.get(source), ids.get(target)];
    if (from && to && from !== to) graph.setEdge(from, to, {});
  }
  layout(graph);
  return [...ids].map(([name, id]) => {
    const { x = 0, y = 0, width, height } = graph.node(id);
    return [
      name,
      { x: Math.round(x - width / 2), y: Math.round(top + y - height / 2), width, height },
    ];
  });
}

/** Every node's box. Those that the file does not place are arranged below those that it does. */
export function boxesOf(outline: Outline): Map<string, Rect> {
  const boxes = new Map<string, Rect>();
  const unplaced: string[] = [];
  let top = 0;
  for (const [name, position] of positionsOf(outline)) {
    if (position) {
      boxes.set(name, { ...position, ...sizeOf(name) });
      top = Math.max(top, position.y + CARD.height + GAP);
    } else unplaced.push(name);
  }
  return unplaced.length > 0 ? new Map([...boxes, ...arrange(outline, unplaced, top)]) : boxes;
}

export function moveTo(name: string, { x, y }: Position): Edit {
  return { type: "move_node", name, position: { x: Math.round(x), y: Math.round(y) } };
}

/** Edits that fix automatically placed nodes where they are, so that they do not jump. */
export function holdStill(outline: Outline): Edit[] {
  const boxes = boxesOf(outline);
  return positionsOf(outline).flatMap(([name, position]) => {
    const box = boxes.get(name);
    return position || !box ? [] : [moveTo(name, box)];
  });
}

export function tidy(outline: Outline): Edit[] {
  const names = positionsOf(outline).map(([name]) => name);
  return arrange(outline, names, 0).map(([name, box]) => moveTo(name, box));
}

/** The first place at or to the right of `wanted` where a card covers no other. */
export function freePlace(outline: Outline, wanted: Position): Position {
  const near = (a: number, b: number, size: number) => Math.abs(a - b) < size + GAP / 2;
  const row = [...boxesOf(outline).values()].filter(({ y }) => near(y, wanted.y, CARD.height));
  let x = wanted.x;
  for (const box of row.sort((a, b) => a.x - b.x)) {
    if (near(box.x, x, CARD.width)) x = box.x + CARD.width + GAP;
  }
  return { x: Math.round(x), y: Math.round(wanted.y) };
}

/** The nearest node in a direction, favouring those in line. */
export function neighbour(outline: Outline, name: string, towards: Position): string | undefined {
  const boxes = boxesOf(outline);
  const from = boxes.get(name);
  if (!from) return "start";
  const ahead = [...boxes].flatMap(([other, box]) => {
    const [dx, dy] = [box.x - from.x, box.y + box.height / 2 - from.y - from.height / 2];
    const along = dx * towards.x + dy * towards.y;
    const aside = Math.abs(dx * towards.y - dy * towards.x);
    return along > CARD.height / 2 ? [{ other, cost: along + 3 * aside }] : [];
  });
  return ahead.sort((a, b) => a.cost - b.cost)[0]?.other;
}
