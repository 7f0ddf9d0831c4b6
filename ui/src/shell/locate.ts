import { agentCrumb, drawingOf, toolCrumb } from "../agents/inside";
import type { Outline, OutlineNode } from "../bindings";
import { type Crumb, joinPath } from "./focus";

type InnerGraph = OutlineNode["graphs"][number];
/** Asked only about graphs that have a file, never about an agent. */
export type OutlineSource = (crumb: Crumb) => Promise<Outline | null>;
type Located = { trail: Crumb[]; node?: string };

export function crumbInside(
  outer: Crumb,
  { name, kind }: OutlineNode,
  { tool, file }: InnerGraph,
): Crumb {
  const label = tool ? `${name}/${tool}` : name;
  return { label, file, path: joinPath(outer.path, label), item: kind === "each" ? 0 : undefined };
}

/** Where a double click on a card leads: an agent's loop, or the graph that the node runs. */
export function crumbOf(outer: Crumb, node: OutlineNode): Crumb | undefined {
  if (node.attached?.has_inside) return agentCrumb(outer, node.attached.path);
  return node.graphs[0] && crumbInside(outer, node, node.graphs[0]);
}

/** The graphs and agents on the way to a node path, and the drawn node that is or holds it. */
export async function locate(
  path: string,
  from: Crumb,
  outlineOf: OutlineSource,
): Promise<Located> {
  const file = await outlineOf(from);
  const leadsOn = (crumb: Crumb) => path.startsWith(`${crumb.path}/`);

  async function search(at: Crumb): Promise<Located> {
    const drawing = drawingOf(file, at.agent);
    const nodes = (drawing?.outline ?? file)?.nodes ?? [];
    const node = nodes.find(({ name }) => `${path}/`.startsWith(`${joinPath(at.path, name)}/`));
    // Tools are not nodes of an agent's loop: they hang on the node that makes their calls.
    const parts = drawing?.agent.parts ?? (node?.kind === "tools" ? node.attached?.parts : []);
    const holder = node ?? nodes.find(({ attached }) => drawing && attached?.path === at.agent);
    const graphs = [
      ...(node?.graphs.map((graph) => crumbInside(at, node, graph)) ?? []),
      ...(parts ?? []).flatMap((part) => (part.file ? toolCrumb(at, part) : [])),
    ];
    // Each drawing comes before those inside it, so the first on the way is the outermost.
    const agents = (file?.agents ?? [])
      .filter(({ agent }) => at.agent === undefined || agent.path.startsWith(`${at.agent}/`))
      .map(({ agent }) => agentCrumb(at, agent.path));
    const [graph, agent] = [graphs.find(leadsOn), agents.find(leadsOn)];
    const rest = graph ? await locate(path, graph, outlineOf) : agent && (await search(agent));
    if (rest) return { ...rest, trail: [at, ...rest.trail] };
    const isTool = parts?.some((part) => path === agentCrumb(at, part.path).path);
    return { trail: [at], node: (isTool ? holder : node)?.name };
  }
  return search(from);
}
