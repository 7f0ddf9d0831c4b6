import {
  Cable,
  Copy,
  CopyPlus,
  CornerDownRight,
  FlaskConical,
  GitBranch,
  Group,
  LogIn,
  Pencil,
  Pin,
  PinOff,
  Scissors,
  Trash2,
} from "lucide-react";
import { copySelection, cutSelection } from "../canvas/clipboard";
import { askToConnect, editInPlace } from "../canvas/connecting";
import { askToExtract, askToRename, deleteSelection, duplicateSelection } from "../canvas/editing";
import { selectionIn } from "../canvas/selection";
import { usePin } from "../editor/store";
import { useDrawing } from "../editor/useDrawing";
import { askToPin, askToTry, unpin } from "../inspector/trials";
import { useFocus } from "../shell/focus";
import { enter } from "../shell/navigation";
import type { Command } from "./command";

/** The commands on the selected nodes and notes. */
export function useSelectionCommands() {
  const { outline, editable } = useDrawing();
  const focused = useFocus();
  const draft = editable ? outline : null;
  const { nodes = [], notes = [], wires = [] } = draft ? selectionIn(draft, focused) : {};
  const [only] = focused.nodes.length === 1 ? focused.nodes : [];
  const from = only !== "end" && only;
  const node = outline?.nodes.find(({ name }) => name === only);
  const editing = draft && node;
  const pin = usePin(node?.name);
  const cards = nodes.length + notes.length > 0 && draft;
  const onCanvas = (...keys: string[]) => ({ keys, onCanvas: true });

  return {
    connect: {
      name: "Connect to a node",
      icon: Cable,
      keys: ["c"],
      run: draft && !!from && (() => askToConnect(draft, from)),
    },
    addCase: {
      name: "Add a branch case",
      icon: GitBranch,
      keys: ["b"],
      run: draft && !!from && (() => askToConnect(draft, from, "case")),
    },
    connectError: {
      name: "Add an error edge",
      icon: CornerDownRight,
      keys: ["e"],
      run: draft && node && (() => askToConnect(draft, node.name, "error")),
    },
    rename: {
      name: "Rename the node",
      icon: Pencil,
      keys: ["F2"],
      run: editing && (() => askToRename(editing.name)),
    },
    editNote: {
      name: "Edit the note",
      icon: Pencil,
      keys: ["F2"],
      run: notes.length === 1 && (() => editInPlace({ note: notes[0] })),
    },
    tryNode: {
      name: "Try this node",
      icon: FlaskConical,
      keys: ["r"],
      run: editing && (() => askToTry(editing.name)),
    },
    pin: {
      name: pin ? "Edit the pinned output" : "Pin its output",
      icon: Pin,
      keys: ["p"],
      run: editing && (() => askToPin(editing.name, pin)),
    },
    unpin: { name: "Unpin", icon: PinOff, keys: ["Shift+p"], run: pin && (() => unpin(pin)) },
    enter: {
      name: "Enter the subgraph",
      icon: LogIn,
      keys: ["Alt+ArrowDown"],
      run: node && node.graphs.length > 0 && (() => enter(node)),
    },
    extract: {
      name: "Extract into a subgraph",
      icon: Group,
      ...onCanvas("$mod+g"),
      run: nodes.length > 0 && (() => askToExtract(nodes)),
    },
    cut: {
      name: "Cut",
      icon: Scissors,
      ...onCanvas("$mod+x"),
      run: cards && (() => cutSelection(cards)),
    },
    copy: {
      name: "Copy",
      icon: Copy,
      ...onCanvas("$mod+c"),
      run: cards && (() => copySelection(cards)),
    },
    duplicate: {
      name: "Duplicate",
      icon: CopyPlus,
      ...onCanvas("$mod+d"),
      run: cards && (() => duplicateSelection(cards)),
    },
    remove: {
      name: "Delete the selection",
      icon: Trash2,
      ...onCanvas("Delete", "Backspace"),
      run: draft && (cards || wires.length > 0) && (() => deleteSelection(draft)),
    },
  } satisfies Record<string, Command>;
}
