import type { Outline, OutlineEdge } from "../bindings";

/** Everything that leads from one node to another: an edge, arms of branches, or both. */
export type Wire = {
  id: string;
  source: string;
  target: string;
  edge?: OutlineEdge;
  arms: string[];
};

export const wireId = (from: string, to: string) =>
  `${encodeURIComponent(from)}>${encodeURIComponent(to)}`;

export function wiresOf({ edges, branches }: Pick<Outline, "edges" | "branches">): Wire[] {
  const wires = new Map<string, Wire>();
  function between(source: string, target: string): Wire {
    const id = wireId(source, target);
    const wire = wires.get(id) ?? { id, source, target, arms: [] };
    wires.set(id, wire);
    return wire;
  }
  for (const edge of edges) between(edge.from, edge.to).edge = edge;
  for (const { from, cases, otherwise } of branches) {
    for (const { when, to } of cases) between(from, to).arms.push(when);
    if (otherwise !== null) between(from, otherwise).arms.push("else");
  }
  return [...wires.values()];
}
