import type { Outline, Problem } from "../bindings";
import { boxesOf } from "./layout";
import type { CardNode, TerminalNode } from "./NodeCard";
import { routeAll } from "./routing";
import type { WireEdge } from "./WireLine";
import { isAbout, wiresOf } from "./wires";

export type CanvasNode = CardNode | TerminalNode;

/** An outline and its problems as React Flow's nodes and edges. */
export function elementsOf(outline: Outline, problems: Problem[]) {
  const boxes = boxesOf(outline);
  const byName = new Map(outline.nodes.map((node) => [node.name, node]));
  const nodes = [...boxes].map(([id, { x, y, ...size }]): CanvasNode => {
    const common = { id, ariaLabel: id, position: { x, y }, ...size, measured: size };
    const node = byName.get(id);
    if (!node) {
      const port = id === "start" ? outline.input : outline.output;
      return { ...common, type: "terminal", data: { type: port.label } };
    }
    const own = problems.filter((problem) => problem.node === id && !problem.edge);
    return { ...common, type: "card", data: { node, problems: own } };
  });

  const wires = wiresOf(outline);
  const routes = routeAll(
    boxes,
    wires.map((wire) => ({ ...wire, labelled: wire.onError ?? wire.arms.length > 0 })),
  );
  const edges = wires.flatMap((wire): WireEdge[] => {
    const { id, source, target } = wire;
    const [from, to, points] = [boxes.get(source), boxes.get(target), routes.get(id)];
    if (!from || !to || !points) return [];
    const own = problems.filter((problem) => isAbout(problem, wire));
    const data = { wire, points, from, to, problems: own };
    return [{ id, source, target, type: "wire", ariaLabel: `${source} to ${target}`, data }];
  });
  return { nodes, edges };
}
