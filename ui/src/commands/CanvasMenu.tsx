import type { Position } from "../bindings";
import { showDialog } from "../controls/dialog";
import { Menu } from "../controls/menu";
import { nodeDebugCommands } from "../debugger/nodeCommands";
import { useFocus } from "../shell/focus";
import { useCanvasCommands } from "./useCanvasCommands";
import { useSelectionCommands } from "./useSelectionCommands";
import { useWireCommands } from "./useWireCommands";

/** `at` is in the window, and `point` is the same place in the graph. */
export const showCanvasMenu = (at: Position, point: Position) =>
  showDialog(<CanvasMenu at={at} point={point} />);

function CanvasMenu({ at, point }: { at: Position; point: Position }) {
  const { nodes, wires, notes } = useFocus();
  const { addNode, addNote, paste, selectAll, tidy, fit, leave } = useCanvasCommands(point);
  const { connect, addCase, connectError, tryNode, pin, unpin, ...rest } = useSelectionCommands();
  const onWire = Object.values(useWireCommands());
  if (wires.length > 0) return <Menu at={at} groups={[onWire, [rest.remove]]} />;
  if (nodes.length + notes.length === 0) {
    return (
      <Menu
        at={at}
        groups={[
          [addNode, addNote, paste],
          [selectAll, tidy, fit, leave],
        ]}
      />
    );
  }
  const adding = connect.run ? [{ ...addNode, name: "Add a node after it" }] : [];
  const debugging = nodes.length === 1 && nodes[0] ? nodeDebugCommands(nodes[0]) : [];
  const groups = [
    [...adding, connect, addCase, connectError],
    [tryNode, pin, unpin, ...debugging],
    Object.values(rest),
  ];
  return <Menu at={at} groups={groups} />;
}
