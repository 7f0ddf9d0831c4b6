// An outline and its problems as things to draw. Every size is known, so nothing waits to be measured.
import type { Node, Rect } from "@xyflow/react";
import type { Outline, OutlineNode, Problem } from "../bindings";
import { around } from "./geometry";
import { boxesOf, noteBoxesOf } from "./layout";
import { type Route, routeAll } from "./routing";
import { type Wire, wireId, wiresOf } from "./wires";

export type CardNode = Node<{ node: OutlineNode; problems: Problem[] }, "card">;
export type TerminalNode = Node<{ type: string }, "terminal">;
export type NoteNode = Node<{ note: Outline["notes"][number] }, "note">;
export type CanvasNode = (CardNode | TerminalNode | NoteNode) & { box: Rect };

export type DrawnWire = Wire & {
  points: Route;
  box: Rect;
  problems: Problem[];
  delivery?: Outline["streams"][number]["delivery"];
};

export type Scene = { nodes: CanvasNode[]; wires: DrawnWire[] };

/** No node's name has a slash, so a note's id on the canvas cannot be mistaken for one. */
export const NOTE_PREFIX = "note/";
const NONE: Problem[] = [];

function placed(id: string, box: Rect) {
  const size = { width: box.width, height: box.height };
  return { id, ariaLabel: id, box, position: { x: box.x, y: box.y }, ...size, measured: size };
}

function grouped(problems: Problem[], keyOf: (problem: Problem) => string | null) {
  const groups = new Map<string | null, Problem[]>();
  for (const problem of problems) {
    const group = groups.get(keyOf(problem)) ?? [];
    group.push(problem);
    groups.set(keyOf(problem), group);
  }
  return groups;
}

let routed = { geometry: "", routes: new Map<string, Route>() };

/** Most edits move nothing, so the last routes are kept until something does move. */
function routesOf(outline: Outline) {
  const boxes = boxesOf(outline);
  const links = wiresOf(outline).map(({ id, source, target, onError, arms }) => {
    return { id, source, target, labelled: onError ?? arms.length > 0 };
  });
  const geometry = JSON.stringify([[...boxes], links]);
  if (geometry !== routed.geometry) routed = { geometry, routes: routeAll(boxes, links) };
  return routed.routes;
}

function wireOf({ branches }: Outline, { edge, branch, field }: Problem): string | null {
  if (edge) return wireId(edge.from, edge.to);
  const faulty = branches[branch ?? -1];
  const arm = faulty?.cases[Number(field?.match(/^cases\D(\d+)/)?.[1])];
  return faulty && arm ? wireId(faulty.from, arm.to) : null;
}

export function sceneOf(outline: Outline, problems: Problem[]): Scene {
  const ofNode = grouped(problems, ({ node, edge }) => (edge ? null : node));
  const ofWire = grouped(problems, (problem) => wireOf(outline, problem));
  const byName = new Map(outline.nodes.map((node) => [node.name, node]));
  const cards = [...boxesOf(outline)].map(([id, box]): CanvasNode => {
    const node = byName.get(id);
    const port = id === "start" ? outline.input : outline.output;
    return node
      ? { ...placed(id, box), type: "card", data: { node, problems: ofNode.get(id) ?? NONE } }
      : { ...placed(id, box), type: "terminal", data: { type: port.label } };
  });
  const notes = outline.notes.flatMap((note): CanvasNode[] => {
    const box = noteBoxesOf(outline).get(note.id);
    const id = NOTE_PREFIX + note.id;
    return box ? [{ ...placed(id, box), type: "note", zIndex: -2, data: { note } }] : [];
  });

  const routes = routesOf(outline);
  const deliveries = new Map(outline.streams.map((one) => [wireId(one.from, one.to), one]));
  const wires = wiresOf(outline).flatMap((wire): DrawnWire[] => {
    const points = routes.get(wire.id);
    if (!points) return [];
    const own = ofWire.get(wireId(wire.source, wire.target)) ?? NONE;
    const delivery = deliveries.get(wire.id)?.delivery;
    return [{ ...wire, points, box: around(points, 8), problems: own, delivery }];
  });
  return { nodes: [...notes, ...cards], wires };
}
