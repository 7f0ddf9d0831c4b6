import { Channel } from "@tauri-apps/api/core";
import { getCurrentWindow } from "@tauri-apps/api/window";
import { commands, type Notice, type WorkspaceView } from "../bindings";
import { confirm } from "../controls/dialog";
import { afterEdits, forgetGraphs, graphIn, receiveGraph } from "../editor/store";
import { commitTyping } from "../form/TextField";
import { refreshRuns, resetRuns } from "../run/list";
import { closeRun } from "../run/store";
import { focus, NOTHING_SELECTED } from "../shell/focus";
import { openGraph } from "../shell/navigation";
import { useWorkspace } from "./store";

export async function launch() {
  await commands.subscribe(new Channel(receive));
  useWorkspace.setState({ kinds: await commands.nodeKinds() });
  await getCurrentWindow().onCloseRequested((request) => {
    request.preventDefault();
    afterDiscardingEdits(() => getCurrentWindow().destroy());
  });
  await show(await commands.launch());
}

function receive(notice: Notice) {
  if (notice.type === "graph") receiveGraph(notice.graph);
  else if (notice.type === "runs") refreshRuns();
  else useWorkspace.setState({ workspace: notice.workspace });
}

async function show(workspace: WorkspaceView) {
  closeRun();
  forgetGraphs();
  focus({ ...NOTHING_SELECTED, trail: [] });
  useWorkspace.setState({ workspace });
  resetRuns();
  if (workspace.first_graph) await openGraph(workspace.first_graph);
}

async function afterDiscardingEdits(action: () => void) {
  commitTyping();
  const graphs = await afterEdits(async () => useWorkspace.getState().workspace?.graphs ?? []);
  const unsaved = graphs.filter(({ file }) => graphIn(file)?.dirty);
  if (unsaved.length === 0) return action();
  const files = unsaved.map((graph) => graph.file).join(", ");
  confirm("Discard unsaved edits?", `Your edits to ${files} will be lost.`, "Discard", action);
}

export function openFolder(folder: string) {
  afterDiscardingEdits(() => commands.openWorkspace(folder).then(show));
}

export function openExamples() {
  afterDiscardingEdits(() => commands.openExamples().then(show));
}

export async function chooseFolder() {
  const folder = await commands.pickFolder("Open a folder of graphs");
  if (folder) openFolder(folder);
}
