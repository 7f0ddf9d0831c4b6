// What an edit did besides what was asked for.
import { TriangleAlert } from "lucide-react";
import type { EditOutcome, Leftover } from "../bindings";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { showToast } from "../controls/toast";
import { withCode } from "../controls/withCode";
import { openGraph, select } from "../shell/navigation";

export function showOutcome(outcome: EditOutcome, onCanvas: boolean) {
  const { nodes, notes, remarks, files, leftovers } = outcome;
  if (onCanvas && nodes.length + notes.length > 0) select(nodes, [], notes);
  const said = files.length > 0 ? [...remarks, `Also changed: ${files.join(", ")}`] : remarks;
  if (said.length > 0) showToast({ tone: "done", message: said.join("\n") });
  showLeftovers("These could not be updated", leftovers);
}

export function showLeftovers(title: string, leftovers: Leftover[]) {
  if (leftovers.length === 0) return;
  // The dialog that asked for the edit closes first.
  setTimeout(() => showDialog(<Leftovers title={title} leftovers={leftovers} />));
}

function Leftovers({ title, leftovers }: { title: string; leftovers: Leftover[] }) {
  async function visit({ file, node }: Leftover) {
    closeDialog();
    await openGraph(file);
    if (node) select([node]);
  }
  return (
    <Dialog title={title} look="roomy">
      <ul className="scroll rows" style={{ flex: "auto" }}>
        {leftovers.map((one) => (
          <li key={JSON.stringify(one)}>
            <button
              type="button"
              className="list-row tall"
              onClick={one.file.endsWith(".graph.json") ? () => visit(one) : undefined}
            >
              <TriangleAlert className="toned" data-tone="warning" />
              <span className="grow prose">
                {one.node && <strong>{one.node}: </strong>}
                {withCode(one.message)}
              </span>
              <span className="figure">{[one.file, one.line].filter(Boolean).join(":")}</span>
            </button>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
