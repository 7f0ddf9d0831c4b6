import { MousePointerClick } from "lucide-react";
import { wiresOf } from "../canvas/wires";
import { Empty } from "../controls/Empty";
import { Tabs } from "../controls/Tabs";
import { useDrawing } from "../editor/useDrawing";
import { RunPanel } from "../run/RunPanel";
import { useRun } from "../run/store";
import { currentFile, focus, INSPECTOR_TABS, useFocus } from "../shell/focus";
import { GraphSettings } from "./GraphSettings";
import { NodeData } from "./NodeData";
import { NodeSettings } from "./NodeSettings";
import { WireSettings } from "./WireSettings";

const PANELS = { Run: RunPanel, Settings, Data: NodeData };

export function Inspector() {
  const tab = useFocus((state) => state.inspector);
  const waiting = useRun((run) => run.head?.status === "waiting");
  const Content = PANELS[tab];
  return (
    <aside className="pane" aria-label="Inspector">
      <div className="bar">
        <Tabs
          label="Inspector"
          tabs={INSPECTOR_TABS}
          current={tab}
          badges={{
            Run: waiting && <span className="unsaved" style={{ background: "var(--amber)" }} />,
          }}
          onChange={(inspector) => focus({ inspector })}
        />
      </div>
      <div key={tab} className="scroll padded" role="tabpanel" tabIndex={-1} aria-label={tab}>
        <Content />
      </div>
    </aside>
  );
}

function Settings() {
  const { outline, problems, editable } = useDrawing();
  const { nodes, wires } = useFocus();
  const file = useFocus(currentFile);
  if (!outline) return <Empty icon={MousePointerClick}>Open a graph to see its settings.</Empty>;
  const selected = nodes.length + wires.length;
  if (selected > 1) return <Empty icon={MousePointerClick}>{selected} items selected.</Empty>;

  const node = outline.nodes.find(({ name }) => name === nodes[0]);
  const wire = wiresOf(outline).find(({ id }) => id === wires[0]);
  const drawing = { outline, problems };
  return (
    <fieldset
      key={`${file} ${node?.name ?? wire?.id}`}
      className="ruled"
      disabled={!editable}
      inert={!editable}
    >
      {node && <NodeSettings {...drawing} node={node} />}
      {wire && <WireSettings {...drawing} wire={wire} />}
      {!node && !wire && <GraphSettings {...drawing} />}
    </fieldset>
  );
}
