import { useReactFlow } from "@xyflow/react";
import {
  BoxSelect,
  ClipboardPaste,
  LogOut,
  MoveRight,
  Network,
  Plus,
  Redo2,
  Save,
  Scan,
  Search,
  Shapes,
  StickyNote,
  Undo2,
  ZoomIn,
  ZoomOut,
} from "lucide-react";
import type { Outline, Position } from "../bindings";
import { addAfter, addNode, addNote, insertOn } from "../canvas/adding";
import { lastCopied, paste } from "../canvas/clipboard";
import { findInGraph, pickWire } from "../canvas/find";
import { middle } from "../canvas/geometry";
import { boxesOf, CARD, tidy } from "../canvas/layout";
import { selectionIn } from "../canvas/selection";
import { useCamera } from "../canvas/useFraming";
import { edit, redo, save, undo, useCurrentGraph, useUnanswered } from "../editor/store";
import { useDrawing } from "../editor/useDrawing";
import { useFocus } from "../shell/focus";
import { goTo, select } from "../shell/navigation";
import { showTypes } from "../types/TypesPage";
import type { Command } from "./command";

/** Where something new goes when no place was pointed at. */
export function useMiddleOfView() {
  const camera = useCamera();
  return (): Position => {
    const { x, y } = middle(camera.inView());
    return { x: x - CARD.width / 2, y: y - CARD.height / 2 };
  };
}

/** The commands on the graph as a whole. What they add goes `at` a point, if one is given. */
export function useCanvasCommands(at?: Position) {
  const flow = useReactFlow();
  const camera = useCamera();
  const middleOfView = useMiddleOfView();
  const view = useCurrentGraph();
  const waiting = useUnanswered((count) => count > 0);
  const { outline, editable } = useDrawing();
  const trail = useFocus((state) => state.trail);
  const draft = editable ? outline : null;
  const place = () => at ?? middleOfView();
  const copied = lastCopied;

  function selectedNode() {
    const { nodes } = useFocus.getState();
    return nodes.length === 1 && boxesOf(outline as Outline).has(nodes[0] ?? "")
      ? nodes[0]
      : undefined;
  }

  /** On the selected wire, after the selected node, or else on its own. */
  function add(to: Outline) {
    const [wire] = selectionIn(to).wires;
    const from = selectedNode() ?? (to.nodes.length === 0 && !at ? "start" : undefined);
    if (wire) return insertOn(to, wire);
    return from && from !== "end" ? addAfter(to, from) : addNode(to, place());
  }

  async function arrange(graph: Outline) {
    const arranged = (await edit(...tidy(graph))).outline;
    if (arranged) camera.fit(arranged);
  }

  function selectAll(graph: Outline) {
    const notes = graph.notes.map(({ id }) => id);
    select([...boxesOf(graph).keys()], [], notes);
  }

  return {
    addNode: { name: "Add a node", icon: Plus, keys: ["n"], run: draft && (() => add(draft)) },
    addNote: {
      name: "Add a note",
      icon: StickyNote,
      keys: ["Shift+n"],
      run: draft && (() => addNote(draft, place())),
    },
    paste: {
      name: "Paste",
      icon: ClipboardPaste,
      run: draft && !!copied && (() => paste(draft, copied, place())),
    },
    types: { name: "Types", icon: Shapes, keys: ["t"], run: draft && (() => showTypes()) },
    selectAll: {
      name: "Select all",
      icon: BoxSelect,
      keys: ["$mod+a"],
      onCanvas: true,
      run: outline && (() => selectAll(outline)),
    },
    selectWire: {
      name: "Select a wire",
      icon: MoveRight,
      keys: ["w"],
      run: outline && (() => pickWire(outline, selectedNode())),
    },
    undo: { name: "Undo", icon: Undo2, keys: ["$mod+z"], run: (view?.can_undo || waiting) && undo },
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
      name: "Find in this graph",
      icon: Search,
      keys: ["$mod+f"],
      run: outline && (() => findInGraph(outline)),
    },
    fit: {
      name: "Fit to view",
      icon: Scan,
      keys: ["f"],
      run: outline && (() => camera.fit(outline)),
    },
    zoomIn: {
      name: "Zoom in",
      icon: ZoomIn,
      keys: ["=", "Shift++"],
      run: outline && (() => flow.zoomIn()),
    },
    zoomOut: {
      name: "Zoom out",
      icon: ZoomOut,
      keys: ["-"],
      run: outline && (() => flow.zoomOut()),
    },
    tidy: {
      name: "Arrange automatically",
      icon: Network,
      keys: ["Shift+a"],
      run: draft && (() => arrange(draft)),
    },
    leave: {
      name: "Leave the subgraph",
      icon: LogOut,
      keys: ["Alt+ArrowUp"],
      run: trail.length > 1 && (() => goTo(trail.slice(0, -1))),
    },
  } satisfies Record<string, Command>;
}
