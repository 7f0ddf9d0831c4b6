// Going places: to a graph, into and out of a subgraph, to a run, to a node, to a problem.
import { hostPath } from "../agents/inside";
import { commands, type OutlineNode, type Problem, type RunSummary } from "../bindings";
import { isAbout, wiresOf } from "../canvas/wires";
import { graphIn, receiveGraph } from "../editor/store";
import { closeRun, pinnedOutline, useRun, watchRun } from "../run/store";
import { useWorkspace } from "../workspace/store";
import { type Crumb, currentFile, focus, NOTHING_SELECTED, useFocus } from "./focus";
import { crumbInside, crumbOf, locate } from "./locate";

/** A stored run may name a file that is gone; its own copy of the graph is drawn then. */
async function load(file: string | null) {
  const { workspace } = useWorkspace.getState();
  if (file && workspace?.graphs.some((graph) => graph.file === file)) {
    receiveGraph(await commands.openGraph(file));
  }
}

export async function openGraph(file: string) {
  const view = receiveGraph(await commands.openGraph(file));
  closeRun();
  focus({ ...NOTHING_SELECTED, trail: [{ label: view.outline?.name ?? file, file, path: "" }] });
}

export async function openRun(run: RunSummary) {
  await load(run.file);
  const trail = [{ label: run.graph, file: run.file, path: "" }];
  const watched = watchRun(run.id);
  focus({ ...NOTHING_SELECTED, trail, inspector: "Run" });
  await watched;
}

export async function goTo(trail: Crumb[]) {
  const crumb = trail.at(-1);
  if (crumb) await Promise.all([load(crumb.file), pinnedOutline(hostPath(crumb))]);
  focus({ ...NOTHING_SELECTED, trail, step: null });
}

export async function enter(node: OutlineNode, graph?: OutlineNode["graphs"][number]) {
  const { trail } = useFocus.getState();
  const outer = trail.at(-1);
  const inner = outer && (graph ? crumbInside(outer, node, graph) : crumbOf(outer, node));
  if (inner) await goTo([...trail, inner]);
}

export function select(nodes: string[], wires: string[] = [], notes: string[] = []) {
  const showsData = useRun.getState().id !== null && notes.length === 0;
  focus(({ inspector }) => {
    if (nodes.length + wires.length + notes.length === 0) {
      return { ...NOTHING_SELECTED, inspector: inspector === "Data" ? "Run" : inspector };
    }
    const tab = showsData && inspector !== "Settings" ? "Data" : "Settings";
    return { nodes, wires, notes, span: null, inspector: tab };
  });
}

/** The way to a node path of the open run, through the given items of its `each` nodes. */
export async function trailTo(path: string, items: number[]): ReturnType<typeof locate> {
  const [root] = useFocus.getState().trail;
  if (!root) return { trail: [] };
  const { trail, node } = await locate(path, root, (crumb) => pinnedOutline(crumb.path));
  const left = [...items];
  const withItem = (crumb: Crumb) =>
    crumb.item === undefined ? crumb : { ...crumb, item: left.shift() ?? 0 };
  return { trail: trail.map(withItem), node };
}

/** Shows the node at a path of the open run, entering graphs on the way. */
export async function revealNode(path: string, span: number | null = null) {
  const { spans } = useRun.getState();
  const { items = [] } = spans[span ?? -1] ?? spans.findLast((one) => one.path === path) ?? {};
  const { trail, node } = await trailTo(path, items);
  if (JSON.stringify(trail) !== JSON.stringify(useFocus.getState().trail)) await goTo(trail);
  focus({ ...NOTHING_SELECTED, nodes: node ? [node] : [], span, inspector: "Data" });
}

export async function revealProblem(problem: Problem) {
  const { file, node, edge, branch } = problem;
  if (file !== currentFile(useFocus.getState())) await openGraph(file);
  closeRun();
  const owner = node ?? graphIn(file)?.outline?.branches[branch ?? -1]?.from;
  const outline = graphIn(file)?.outline;
  const wire = edge && outline && wiresOf(outline).find((one) => isAbout(problem, one));
  if (wire) select([], [wire.id]);
  else select(owner ? [owner] : []);
  focus({ inspector: "Settings" });
}
