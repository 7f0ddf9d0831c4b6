// The graphs open for editing. Rust holds each document and its history; these are its views.
import { create } from "zustand";
import { commands, type Edit, type GraphView, type Outline, type Rename } from "../bindings";
import { dismissToast } from "../controls/toast";
import { closeRun } from "../run/store";
import { currentFile, focus, useFocus } from "../shell/focus";
import { showOutcome } from "./outcome";

const useGraphs = create<Record<string, GraphView>>(() => ({}));

export const useGraph = (file: string | null) => useGraphs((graphs) => graphs[file ?? ""]);
export const useCurrentGraph = () => useGraph(useFocus(currentFile));
export const graphIn = (file: string | null) => useGraphs.getState()[file ?? ""];
export const forgetGraphs = () => useGraphs.setState({}, true);

const fileOnCanvas = () => currentFile(useFocus.getState()) ?? "";
export const currentOutline = () => graphIn(fileOnCanvas())?.outline;

export function usePin(node: string | undefined) {
  const file = useFocus(currentFile) ?? "";
  return useGraphs((graphs) =>
    graphs[file]?.pins.find((pin) => pin.file === file && pin.node === node),
  );
}

export function receiveGraph(view: GraphView): GraphView {
  if (view.revision >= (graphIn(view.file)?.revision ?? 0))
    useGraphs.setState({ [view.file]: view });
  return view;
}

let queue: Promise<unknown> = Promise.resolve();

/** Commands run concurrently in Rust, so a save or a run waits here for the edits before it. */
export async function afterEdits<T>(action: () => Promise<T>): Promise<T> {
  const result = queue.then(action);
  queue = Promise.allSettled([result]);
  // The queue counts as handling `result`; a promise of the caller's own lets a failure surface.
  return await result;
}

/** Asks about the graph on the canvas, as the edits made so far leave it. */
export function inCurrentFile<T>(command: (file: string) => Promise<T>): Promise<T> {
  const file = fileOnCanvas();
  return afterEdits(() => command(file));
}

/** As `inCurrentFile`, for a question that later edits need not wait for. */
export const askAside = <T>(command: (file: string) => Promise<T>) =>
  inCurrentFile(async (file) => file).then(command);

/** How many changes are on their way to Rust. Undo must not be refused meanwhile. */
export const useUnanswered = create(() => 0);

type Change = (file: string) => Promise<GraphView>;

/** Sends a command that leaves what the graph does as it is. */
async function send(command: Change, file = fileOnCanvas()): Promise<GraphView> {
  dismissToast();
  useUnanswered.setState((count) => count + 1, true);
  const view = await afterEdits(() => command(file).then(receiveGraph)).finally(() =>
    useUnanswered.setState((count) => count - 1, true),
  );
  if (view.file !== file) followRename(file, view);
  return view;
}

function followRename(from: string, { file, outline }: GraphView) {
  focus(({ trail }) => ({
    trail: trail.map((crumb) => {
      if (crumb.file !== from) return crumb;
      return { ...crumb, file, label: crumb.path ? crumb.label : (outline?.name ?? file) };
    }),
  }));
}

/** Sends a command that changes a graph, and shows what came of it. */
export async function change(command: Change, file?: string): Promise<GraphView> {
  const view = await send(command, file);
  // The open run describes the graph as it was, so it steps aside; it stays in the list.
  closeRun();
  showOutcome(view.outcome, view.file === fileOnCanvas());
  return view;
}

const onlyMoves = (edits: Edit[]) =>
  edits.every(({ type }) => type === "move_node" || type === "move_note" || type === "set_note");

/** Applies edits to the graph on the canvas, as one undo step. */
export const edit = (...edits: Edit[]) =>
  (onlyMoves(edits) ? send : change)((file) => commands.editGraph(file, edits));

/** As `edit`, for edits that build on earlier ones which Rust may not have answered yet. */
export function editLatest(editsOf: (outline: Outline) => Edit[], movesOnly = false) {
  return (movesOnly ? send : change)((file) => {
    const outline = graphIn(file)?.outline;
    return commands.editGraph(file, outline ? editsOf(outline) : []);
  });
}

export const rename = (what: Rename) => change((file) => commands.rename(file, what));
export const undo = () => change(commands.undo);
export const redo = () => change(commands.redo);
export const save = () => send(commands.saveGraph);
export async function resolveConflict(keep: "mine" | "disk") {
  showOutcome((await send((file) => commands.resolveConflict(file, keep))).outcome, false);
}
