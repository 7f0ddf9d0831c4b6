import { Pencil } from "lucide-react";
import type { Moment } from "../bindings";
import { IconButton } from "../controls/Button";
import { PayloadView } from "../run/PayloadView";
import { showRunEditor } from "./EditDialog";
import { inputLabel } from "./RunEdits";

type Props = { edge: Moment["edges"][number]; editable: boolean; compact?: boolean };

/** A value that waits on an edge. */
export function PendingInput({ edge, editable, compact }: Props) {
  const edit = editable && (
    <IconButton
      icon={Pencil}
      label={`Edit the input of ${edge.to} from ${edge.from}`}
      onClick={() => showRunEditor(inputLabel(edge))}
    />
  );
  if (!compact) {
    return <PayloadView title={`Waiting, from ${edge.from}`} payload={edge.value} actions={edit} />;
  }
  return (
    <div className="row under-row">
      <span className="figure">from {edge.from}</span>
      <code className="grow clip" title={edge.value.preview}>
        {edge.value.preview}
      </code>
      {edit}
    </div>
  );
}
