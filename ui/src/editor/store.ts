// The graphs open for editing. Rust holds each document and its history; these are its views.
import { create } from "zustand";
import { commands, type Edit, type GraphView } from "../bindings";
import { dismissToast } from "../controls/toast";
import { closeRun } from "../run/store";
import { currentFile, useFocus } from "../shell/focus";

const useGraphs = create<Record<string, GraphView>>(() => ({}));

export const useGraph = (file: string | null) => useGraphs((graphs) => graphs[file ?? ""]);
export const useCurrentGraph = () => useGraph(useFocus(currentFile));
export const graphIn = (file: string | null) => useGraphs.getState()[file ?? ""];
export const forgetGraphs = () => useGraphs.setState({}, true);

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

function change(command: (file: string) => Promise<GraphView>): Promise<GraphView> {
  const file = currentFile(useFocus.getState()) ?? "";
  dismissToast();
  return afterEdits(() => command(file).then(receiveGraph));
}

/** Applies edits to the graph on the canvas, as one undo step. */
export async function edit(...edits: Edit[]): Promise<GraphView> {
  const view = await change((file) => commands.editGraph(file, edits));
  // The open run describes the graph as it was, so it steps aside; it stays in the list.
  if (edits.some(({ type }) => type !== "move_node")) closeRun();
  return view;
}

export const undo = () => change(commands.undo).then(closeRun);
export const redo = () => change(commands.redo).then(closeRun);
export const save = () => change(commands.saveGraph);
export const resolveConflict = (keep: "mine" | "disk") =>
  change((file) => commands.resolveConflict(file, keep));
