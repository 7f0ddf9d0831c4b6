import { Channel } from "@tauri-apps/api/core";
import { getCurrentWindow } from "@tauri-apps/api/window";
import { commands, type Notice, type WorkspaceView } from "../bindings";
import { afterEdits, forgetGraphs, receiveGraph } from "../editor/store";
import { commitTyping } from "../form/TextField";
import { refreshRuns, resetRuns } from "../run/list";
import { closeRun } from "../run/store";
import { focus, NOTHING_SELECTED } from "../shell/focus";
import { openGraph } from "../shell/navigation";
import { useWorkspace } from "./store";

export async function launch() {
  const [workspace] = await Promise.all([
    commands.subscribe(new Channel(receive)).then(commands.launch),
    commands.nodeKinds().then((kinds) => useWorkspace.setState({ kinds })),
    getCurrentWindow().onCloseRequested((request) => {
      request.preventDefault();
      leave(() => getCurrentWindow().destroy());
    }),
  ]);
  await show(workspace);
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

/** Rust keeps unsaved edits for next time, so leaving only has to wait until it has them all. */
function leave<T>(action: () => Promise<T>) {
  commitTyping();
  return afterEdits(action);
}

export function openFolder(folder: string) {
  leave(() => commands.openWorkspace(folder)).then(show);
}

export function openExamples() {
  leave(commands.openExamples).then(show);
}

export async function chooseFolder() {
  const folder = await commands.pickFolder("Open a folder of graphs");
  if (folder) openFolder(folder);
}
