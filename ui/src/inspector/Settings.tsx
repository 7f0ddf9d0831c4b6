import { MousePointerClick } from "lucide-react";
import { PartSettings, useAgentPart } from "../agents/PartSettings";
import { wiresOf } from "../canvas/wires";
import { CommandButton } from "../commands/CommandButton";
import { useSelectionCommands } from "../commands/useSelectionCommands";
import { Empty } from "../controls/Empty";
import { counted } from "../controls/format";
import { useDrawing } from "../editor/useDrawing";
import { currentFile, useFocus } from "../shell/focus";
import { GraphSettings } from "./GraphSettings";
import { NodeSettings } from "./NodeSettings";
import { WireSettings } from "./WireSettings";

/** The form of whatever is selected, or of the graph if nothing is. */
export function Settings() {
  const { outline, problems, editable } = useDrawing();
  const { nodes, wires, notes } = useFocus();
  const file = useFocus(currentFile);
  const subject = useAgentPart();
  if (subject) return <PartSettings subject={subject} />;
  if (!outline) return <Empty icon={MousePointerClick}>Open a graph to see its settings.</Empty>;
  if (nodes.length + wires.length > 1 || notes.length > 0) return <Several />;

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

function Several() {
  const { nodes, wires, notes } = useFocus();
  const { editNote, extract, copy, duplicate, remove } = useSelectionCommands();
  const counts = Object.entries({ node: nodes, wire: wires, note: notes })
    .filter(([, all]) => all.length > 0)
    .map(([noun, all]) => counted(all.length, noun));
  return (
    <div className="stack tight">
      <h2 className="title">{counts.join(", ")}</h2>
      {[editNote, extract, copy, duplicate, remove]
        .filter(({ run }) => run)
        .map((command) => (
          <CommandButton key={command.name} command={command} look="plain" />
        ))}
    </div>
  );
}
