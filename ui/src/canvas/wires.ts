import type { Outline, OutlineEdge, Problem, Wire as WireName } from "../bindings";

/** A case of a branch or, with no `when`, its else. */
export type Arm = { branch: number; index: number; when: string | null };

/** Everything that leads from one node to another: an edge, arms of branches, or both. */
export type Wire = {
  id: string;
  source: string;
  target: string;
  edge?: OutlineEdge;
  arms: Arm[];
  /** Set on an error edge, which is a wire of its own beside any other between the same nodes. */
  onError?: true;
};

export const wireId = (from: string, to: string, onError = false) =>
  `${encodeURIComponent(from)}>${encodeURIComponent(to)}${onError ? ">error" : ""}`;

/** Whether a problem is about a wire. It names only the ends, which two wires may share. */
export const isAbout = ({ edge }: Problem, { source, target }: Wire) =>
  edge?.from === source && edge.to === target;

/** Remembers what is worked out from an outline, which never changes. */
export function perOutline<T extends object | string>(work: (outline: Outline) => T) {
  const known = new WeakMap<Outline, T>();
  return (outline: Outline): T => {
    const result = known.get(outline) ?? work(outline);
    known.set(outline, result);
    return result;
  };
}

export const wiresOf = perOutline(({ edges, branches, error_edges }): Wire[] => {
  const wires = new Map<string, Wire>();
  function between(source: string, target: string, onError?: true): Wire {
    const id = wireId(source, target, onError);
    const wire = wires.get(id) ?? { id, source, target, arms: [], onError };
    wires.set(id, wire);
    return wire;
  }
  for (const edge of edges) between(edge.from, edge.to).edge = edge;
  for (const [branch, { from, cases, otherwise }] of branches.entries()) {
    for (const [index, { when, to }] of cases.entries()) {
      between(from, to).arms.push({ branch, index, when });
    }
    if (otherwise !== null) {
      between(from, otherwise).arms.push({ branch, index: cases.length, when: null });
    }
  }
  for (const { from, to } of error_edges) between(from, to, true);
  return [...wires.values()];
});

/** The edge and the arms that a wire stands for, as edits name them. */
export function partsOf({ source: from, target: to, edge, arms, onError }: Wire): WireName[] {
  if (onError) return [{ type: "error", from, to }];
  const parts = arms.map(
    ({ branch, index, when }): WireName =>
      when === null ? { type: "else", branch } : { type: "case", branch, case: index },
  );
  return edge ? [{ type: "edge", from, to }, ...parts] : parts;
}
