import type { Outline, OutlineEdge, Problem } from "../bindings";

/** Everything that leads from one node to another: an edge, arms of branches, or both. */
export type Wire = {
  id: string;
  source: string;
  target: string;
  edge?: OutlineEdge;
  arms: string[];
  /** Set on an error edge, which is a wire of its own beside any other between the same nodes. */
  onError?: true;
};

export const wireId = (from: string, to: string, onError = false) =>
  `${encodeURIComponent(from)}>${encodeURIComponent(to)}${onError ? ">error" : ""}`;

/** Whether a problem is about a wire. It names only the ends, which two wires may share. */
export const isAbout = ({ edge }: Problem, { source, target }: Wire) =>
  edge?.from === source && edge.to === target;

export function wiresOf({ edges, branches, error_edges }: Outline): Wire[] {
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
  const onError = error_edges.map(
    ({ from, to }): Wire => ({
      id: wireId(from, to, true),
      source: from,
      target: to,
      arms: [],
      onError: true,
    }),
  );
  return [...wires.values(), ...onError];
}
