import { useReactFlow } from "@xyflow/react";
import {
  BoxSelect,
  Cable,
  CopyPlus,
  CornerDownRight,
  LogIn,
  LogOut,
  Network,
  Pencil,
  Plus,
  Redo2,
  Save,
  Scan,
  Search,
  Trash2,
  Undo2,
} from "lucide-react";
import {
  askToConnect,
  askToRename,
  chooseNode,
  deleteSelection,
  duplicateNode,
  pickNode,
} from "../canvas/editing";
import { boxesOf, tidy } from "../canvas/layout";
import { FIT } from "../canvas/useFraming";
import { edit, redo, save, undo, useCurrentGraph } from "../editor/store";
import { useDrawing } from "../editor/useDrawing";
import { useFocus } from "../shell/focus";
import { enter, goTo, select } from "../shell/navigation";
import type { Command } from "./command";

export function useCanvasCommands() {
  const flow = useReactFlow();
  const view = useCurrentGraph();
  const { outline, editable } = useDrawing();
  const { nodes, wires, trail } = useFocus();
  const draft = editable ? outline : null;
  const from = nodes.length === 1 ? nodes[0] : undefined;
  const node = outline?.nodes.find(({ name }) => name === from);

  function addNode() {
    if (!draft) return;
    const topLeft = flow.getViewport();
    const inView = { x: (40 - topLeft.x) / topLeft.zoom, y: (120 - topLeft.y) / topLeft.zoom };
    chooseNode(draft, boxesOf(draft).get(from ?? "") ?? inView);
  }

  return {
    addNode: { name: "Add a node", icon: Plus, keys: ["n"], run: draft && addNode },
    connect: {
      name: "Connect to a node",
      icon: Cable,
      keys: ["c"],
      run: draft && !!from && (() => askToConnect(draft, from, "connect")),
    },
    connectError: {
      name: "Add an error edge",
      icon: CornerDownRight,
      keys: ["e"],
      run: draft && node && (() => askToConnect(draft, node.name, "connect_error")),
    },
    rename: {
      name: "Rename the node",
      icon: Pencil,
      keys: ["F2"],
      run: draft && node && (() => askToRename(node.name)),
    },
    duplicate: {
      name: "Duplicate the node",
      icon: CopyPlus,
      keys: ["$mod+d"],
      run: draft && node && (() => duplicateNode(draft, node)),
    },
    remove: {
      name: "Delete the selection",
      icon: Trash2,
      keys: ["Delete", "Backspace"],
      onCanvas: true,
      run: draft && nodes.length + wires.length > 0 && (() => deleteSelection(draft)),
    },
    selectAll: {
      name: "Select all",
      icon: BoxSelect,
      keys: ["$mod+a"],
      onCanvas: true,
      run: outline && (() => select([...boxesOf(outline).keys()])),
    },
    undo: { name: "Undo", icon: Undo2, keys: ["$mod+z"], run: view?.can_undo && undo },
    redo: {
      name: "Redo",
      icon: Redo2,
      keys: ["$mod+Shift+z", "$mod+y"],
      run: view?.can_redo && redo,
    },
    save: {
      name: "Save",
      icon: Save,
      keys: ["$mod+s"],
      whileTyping: true,
      run: view?.outline && save,
    },
    find: {
      name: "Find a node",
      icon: Search,
      keys: ["$mod+f"],
      run: outline && (() => pickNode("Find a node", outline, (name) => select([name]))),
    },
    fit: {
      name: "Fit to view",
      icon: Scan,
      keys: ["f"],
      run: outline && (() => flow.fitView(FIT)),
    },
    tidy: {
      name: "Arrange automatically",
      icon: Network,
      run: draft && (() => edit(...tidy(draft))),
    },
    enter: {
      name: "Enter the subgraph",
      icon: LogIn,
      keys: ["Alt+ArrowDown"],
      run: node && node.graphs.length > 0 && (() => enter(node)),
    },
    leave: {
      name: "Leave the subgraph",
      icon: LogOut,
      keys: ["Alt+ArrowUp"],
      run: trail.length > 1 && (() => goTo(trail.slice(0, -1))),
    },
  } satisfies Record<string, Command>;
}
