import type { Outline, OutlineNode } from "../bindings";
import { type Crumb, joinPath } from "./focus";

type InnerGraph = OutlineNode["graphs"][number];
export type OutlineSource = (crumb: Crumb) => Promise<Outline | null>;

export function crumbInside(
  outer: Crumb,
  { name, kind }: OutlineNode,
  { tool, file }: InnerGraph,
): Crumb {
  const label = tool ? `${name}/${tool}` : name;
  return { label, file, path: joinPath(outer.path, label), item: kind === "each" ? 0 : undefined };
}

/** The graphs on the way to a node path, and the drawn node that is or holds it. */
export async function locate(
  path: string,
  from: Crumb,
  outlineOf: OutlineSource,
): Promise<{ trail: Crumb[]; node?: string }> {
  const nodes = (await outlineOf(from))?.nodes ?? [];
  const node = nodes.find(({ name }) => `${path}/`.startsWith(`${joinPath(from.path, name)}/`));
  const inner = node?.graphs
    .map((graph) => crumbInside(from, node, graph))
    .find((crumb) => path.startsWith(`${crumb.path}/`));
  if (!inner) return { trail: [from], node: node?.name };
  const rest = await locate(path, inner, outlineOf);
  return { ...rest, trail: [from, ...rest.trail] };
}
