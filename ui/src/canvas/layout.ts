// Where cards and notes are, and where new ones go.
import type { Dimensions, Rect } from "@xyflow/react";
import { attachedHeight } from "../agents/tray";
import type { Edit, Outline, OutlineNode, Position } from "../bindings";
import { arrange, GAP } from "./arrange";
import { around, bottom, corners, meet, middle, right } from "./geometry";
import { perOutline, type Wire, wiresOf } from "./wires";

export const CARD = { width: 200, height: 72 };
const TERMINAL = { width: 200, height: 36 };
const NOTE = { width: 220, height: 110 };

export const isTerminal = (name: string) => name === "start" || name === "end";

const sizeOf = (node: OutlineNode): Dimensions => ({
  ...CARD,
  height: CARD.height + attachedHeight(node),
});

type Card = { name: string; position: Position | null; size: Dimensions };

function cardsOf({ start, nodes, end }: Outline): Card[] {
  return [
    { name: "start", position: start, size: TERMINAL },
    ...nodes.map((node) => ({ name: node.name, position: node.position, size: sizeOf(node) })),
    { name: "end", position: end, size: TERMINAL },
  ];
}

const arranged = (outline: Outline, cards: Card[]) =>
  arrange(new Map(cards.map(({ name, size }) => [name, size])), wiresOf(outline));

/** Every node's box. Those that the file does not place are arranged below those that it does. */
export const boxesOf = perOutline((outline) => {
  const boxes = new Map<string, Rect>();
  const unplaced: Card[] = [];
  let top = 0;
  for (const card of cardsOf(outline)) {
    const { name, position, size } = card;
    if (position) {
      boxes.set(name, { ...position, ...size });
      top = Math.max(top, position.y + size.height + GAP);
    } else unplaced.push(card);
  }
  if (unplaced.length === 0) return boxes;
  for (const [name, box] of arranged(outline, unplaced)) {
    boxes.set(name, { ...box, y: box.y + top });
  }
  return boxes;
});

/** Every note's box, by id. Those that the file does not place stand to the left of the graph. */
export const noteBoxesOf = perOutline((outline) => {
  const { x, y } = around([...boxesOf(outline).values()], 0);
  const spare = (row: number) => ({ x: x - NOTE.width - GAP, y: y + row * (NOTE.height + GAP) });
  return new Map<string, Rect>(
    outline.notes.map(({ id, position, size }, row) => [
      id,
      { ...(position ?? spare(row)), ...(size ?? NOTE) },
    ]),
  );
});

export const boundsOf = perOutline((outline) => {
  const boxes = [...boxesOf(outline).values(), ...noteBoxesOf(outline).values()];
  return around(boxes.flatMap(corners), 0);
});

export const whole = ({ x, y }: Position) => ({ x: Math.round(x), y: Math.round(y) });

export function moveTo(name: string, position: Position): Edit {
  return { type: "move_node", name, position: whole(position) };
}

/** Edits that fix automatically placed nodes where they are, so that they do not jump. */
export function holdStill(outline: Outline): Edit[] {
  const boxes = boxesOf(outline);
  return cardsOf(outline).flatMap(({ name, position }) => {
    const box = boxes.get(name);
    return position || !box ? [] : [moveTo(name, box)];
  });
}

export function tidy(outline: Outline): Edit[] {
  return [...arranged(outline, cardsOf(outline))].map(([name, box]) => moveTo(name, box));
}

/** The first place at or to the right of `wanted` where something covers no card. */
export function freePlace(outline: Outline, wanted: Position, size = CARD): Position {
  let { x } = wanted;
  for (const box of [...boxesOf(outline).values()].sort((a, b) => a.x - b.x)) {
    const room = around(corners({ x, y: wanted.y, ...size }), GAP / 4);
    if (meet(room, box)) x = right(box) + GAP;
  }
  return whole({ x, y: wanted.y });
}

export function placeAfter(outline: Outline, name: string): Position | undefined {
  const box = boxesOf(outline).get(name);
  return box && freePlace(outline, { x: box.x, y: bottom(box) + GAP });
}

/** A place for a card on a wire, and the moves that push the rest of the graph out of its way. */
export function roomOn(outline: Outline, wire: Wire): { position: Position; moves: Edit[] } {
  const boxes = boxesOf(outline);
  const [from, to] = [boxes.get(wire.source), boxes.get(wire.target)];
  if (!from || !to) return { position: freePlace(outline, { x: 0, y: 0 }), moves: [] };
  const push = (axis: "x" | "y", position: Position, extent: number) => {
    const by = position[axis] + extent + GAP - to[axis];
    const ahead = by > 0 ? [...boxes].filter(([, box]) => box[axis] >= to[axis]) : [];
    const moves = ahead.map(([name, box]) => moveTo(name, { ...box, [axis]: box[axis] + by }));
    const opened = Math.abs(to[axis] - position[axis]) < GAP / 2;
    return { position: opened ? whole(position) : freePlace(outline, position), moves };
  };
  if (to.y >= bottom(from)) return push("y", { x: to.x, y: bottom(from) + GAP }, CARD.height);
  if (to.x >= right(from)) return push("x", { x: right(from) + GAP, y: from.y }, CARD.width);
  return { position: freePlace(outline, { x: from.x, y: (from.y + to.y) / 2 }), moves: [] };
}

/** The nearest node in a direction, favouring those in line. */
export function neighbour(outline: Outline, name: string, towards: Position): string | undefined {
  const boxes = boxesOf(outline);
  const from = boxes.get(name);
  if (!from) return "start";
  const ahead = [...boxes].flatMap(([other, box]) => {
    const [dx, dy] = [box.x - from.x, middle(box).y - middle(from).y];
    const along = dx * towards.x + dy * towards.y;
    const aside = Math.abs(dx * towards.y - dy * towards.x);
    return along > CARD.height / 2 ? [{ other, cost: along + 3 * aside }] : [];
  });
  return ahead.sort((a, b) => a.cost - b.cost)[0]?.other;
}
