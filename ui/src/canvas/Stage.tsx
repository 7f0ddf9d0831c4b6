import { FolderOpen, Plus, Workflow } from "lucide-react";
import { AgentBar } from "../agents/AgentBar";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { ItemBar } from "../debugger/ItemBar";
import { GraphNotices, Unreadable } from "../editor/GraphNotices";
import { useCurrentGraph } from "../editor/store";
import { useDrawing, useFileDrawing } from "../editor/useDrawing";
import { closeRun } from "../run/store";
import { currentFile, currentPath, useFocus } from "../shell/focus";
import { chooseFolder } from "../workspace/actions";
import { askForNewGraph } from "../workspace/graphs";
import { useWorkspace } from "../workspace/store";
import { Canvas } from "./Canvas";

/** The canvas, with whatever must be said above it or in its place. */
export function Stage() {
  const view = useCurrentGraph();
  const { outline, problems, editable } = useDrawing();
  const isCurrent = useFileDrawing().editable;
  const place = useFocus((state) => `${currentFile(state)} ${currentPath(state)}`);
  return (
    <main className="stage">
      {view && <GraphNotices view={view} />}
      {outline && !isCurrent && (
        <Callout
          tone="note"
          actions={view && <Button onClick={closeRun}>Edit the current one</Button>}
        >
          This is the version of the graph that the run used.
        </Callout>
      )}
      <ItemBar />
      <AgentBar />
      <div className="scroll">
        {outline ? (
          <Canvas key={place} {...{ outline, problems, editable }} />
        ) : view ? (
          <Unreadable view={view} />
        ) : (
          <NoGraph />
        )}
      </div>
    </main>
  );
}

function NoGraph() {
  const workspace = useWorkspace((state) => state.workspace);
  if (!workspace) return null;
  return (
    <Empty icon={Workflow}>
      <p>
        {workspace.graphs.length > 0
          ? "Choose a graph on the left."
          : "This folder has no graphs yet."}
      </p>
      <div className="actions">
        <Button look="primary" icon={Plus} onClick={askForNewGraph}>
          New graph
        </Button>
        <Button icon={FolderOpen} onClick={chooseFolder}>
          Open folder
        </Button>
      </div>
    </Empty>
  );
}
