// Going places: to a graph, into and out of a subgraph, to a run, to a node, to a problem.
import { commands, type OutlineNode, type Problem, type RunSummary } from "../bindings";
import { isAbout, wiresOf } from "../canvas/wires";
import { graphIn, receiveGraph } from "../editor/store";
import { closeRun, pinnedOutline, useRun, watchRun } from "../run/store";
import { useWorkspace } from "../workspace/store";
import { type Crumb, currentFile, focus, NOTHING_SELECTED, useFocus } from "./focus";
import { crumbInside, locate } from "./locate";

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
  if (crumb) await Promise.all([load(crumb.file), pinnedOutline(crumb.path)]);
  focus({ ...NOTHING_SELECTED, trail, step: null });
}

export async function enter(node: OutlineNode, graph = node.graphs[0]) {
  const { trail } = useFocus.getState();
  const outer = trail.at(-1);
  if (outer && graph) await goTo([...trail, crumbInside(outer, node, graph)]);
}

export function select(nodes: string[], wires: string[] = []) {
  const showsData = useRun.getState().id !== null && wires.length === 0;
  focus(({ inspector }) => {
    if (nodes.length + wires.length === 0) {
      return { ...NOTHING_SELECTED, inspector: inspector === "Data" ? "Run" : inspector };
    }
    const tab = showsData && inspector !== "Settings" ? "Data" : "Settings";
    return { nodes, wires, span: null, inspector: tab };
  });
}

/** Shows the node at a path of the open run, entering graphs on the way. */
export async function revealNode(path: string, span: number | null = null) {
  const [root] = useFocus.getState().trail;
  if (!root) return;
  const { trail, node } = await locate(path, root, (crumb) => pinnedOutline(crumb.path));
  const { spans } = useRun.getState();
  const items = [
    ...((spans[span ?? -1] ?? spans.findLast((one) => one.path === path))?.items ?? []),
  ];
  await goTo(
    trail.map((crumb) =>
      crumb.item === undefined ? crumb : { ...crumb, item: items.shift() ?? 0 },
    ),
  );
  focus({ nodes: node ? [node] : [], span, inspector: "Data" });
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
