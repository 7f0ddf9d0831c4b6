import {
  Background,
  ConnectionMode,
  type EdgeChange,
  type NodeChange,
  type OnConnectEnd,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { useMemo, useState } from "react";
import type { Outline, Position, Problem } from "../bindings";
import { useFocus } from "../shell/focus";
import { enter, select } from "../shell/navigation";
import { chooseNode, editDrawing } from "./editing";
import { type CanvasNode, elementsOf } from "./elements";
import { CARD, moveTo } from "./layout";
import { NodeCard, Terminal } from "./NodeCard";
import { RunOverlay } from "./overlay";
import { FIT, useFraming } from "./useFraming";
import { type WireEdge, WireLine } from "./WireLine";

const NODE_TYPES = { card: NodeCard, terminal: Terminal };
const EDGE_TYPES = { wire: WireLine };
/** Below this, small print cannot be read and is not drawn. */
const READABLE_ZOOM = 0.35;
const GRID: [number, number] = [2, 2];
const NOT_DRAGGING = new Map<string, Position>();

function selectionAfter(
  before: string[],
  changes: (NodeChange | EdgeChange)[],
): string[] | undefined {
  const selections = changes.filter((change) => change.type === "select");
  if (selections.length === 0) return undefined;
  const after = new Set(before);
  for (const { id, selected } of selections) {
    if (selected) after.add(id);
    else after.delete(id);
  }
  return [...after];
}

type Props = { outline: Outline; problems: Problem[]; editable: boolean };

export function Canvas({ outline, problems, editable }: Props) {
  const flow = useReactFlow();
  const selectedNodes = useFocus((state) => state.nodes);
  const selectedWires = useFocus((state) => state.wires);
  const [dragged, setDragged] = useState(NOT_DRAGGING);
  const [far, setFar] = useState(false);
  const elements = useMemo(() => elementsOf(outline, problems), [outline, problems]);
  const framing = useFraming(elements.nodes);

  const nodes = useMemo(() => {
    const selected = new Set(selectedNodes);
    return elements.nodes.map((node) => {
      const position = dragged.get(node.id);
      if (!position && !selected.has(node.id)) return node;
      return { ...node, selected: selected.has(node.id), position: position ?? node.position };
    });
  }, [elements, selectedNodes, dragged]);

  const edges = useMemo(() => {
    const selected = new Set(selectedWires);
    return elements.edges.map((edge) =>
      selected.has(edge.id) ? { ...edge, selected: true } : edge,
    );
  }, [elements, selectedWires]);

  function changeNodes(changes: NodeChange<CanvasNode>[]) {
    const focused = useFocus.getState();
    const selection = selectionAfter(focused.nodes, changes);
    if (selection) select(selection, focused.wires);
    const moves = changes.flatMap((change) =>
      change.type === "position" && change.position ? [[change.id, change.position] as const] : [],
    );
    if (moves.length > 0) setDragged(new Map(moves));
  }

  function changeEdges(changes: EdgeChange<WireEdge>[]) {
    const focused = useFocus.getState();
    const selection = selectionAfter(focused.wires, changes);
    if (selection) select(focused.nodes, selection);
  }

  async function drop(moved: CanvasNode[]) {
    const moves = moved.map(({ id, position }) => moveTo(id, position));
    await editDrawing(outline, ...moves).finally(() => setDragged(NOT_DRAGGING));
  }

  /** A wire may be let go anywhere on a card, or on empty canvas to add a node there. */
  const finishWire: OnConnectEnd = (event, { fromNode, toNode, isValid }) => {
    if (!fromNode || !("clientX" in event)) return;
    const under = document.elementFromPoint(event.clientX, event.clientY);
    const card = under?.closest<HTMLElement>(".react-flow__node")?.dataset.id;
    const to = isValid ? toNode?.id : card === fromNode.id ? undefined : card;
    const type = event.shiftKey ? "connect_error" : "connect";
    if (to) editDrawing(outline, { type, from: fromNode.id, to });
    else if (under?.matches(".react-flow__pane")) {
      const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
      chooseNode(outline, { x: x - CARD.width / 2, y: y - CARD.height / 2 }, fromNode.id, type);
    }
  };

  return (
    <ReactFlow<CanvasNode, WireEdge>
      {...framing}
      aria-label={`The graph ${outline.name}`}
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      onNodesChange={(changes) => changeNodes(changes.toArray())}
      onEdgesChange={(changes) => changeEdges(changes.toArray())}
      onNodeDragStop={(_event, _node, moved) => drop(moved)}
      onNodeDoubleClick={(_event, node) => node.type === "card" && enter(node.data.node)}
      // Taking the focus first commits a field being typed in, before the selection changes.
      onPointerDownCapture={({ currentTarget }) => currentTarget.focus()}
      onConnectEnd={finishWire}
      nodesDraggable={editable}
      nodesConnectable={editable}
      connectionMode={ConnectionMode.Loose}
      connectOnClick={false}
      elevateEdgesOnSelect={false}
      nodeDragThreshold={3}
      snapToGrid
      snapGrid={GRID}
      data-far={far}
      onViewportChange={({ zoom }) => setFar(zoom < READABLE_ZOOM)}
      fitView
      fitViewOptions={FIT}
      minZoom={0.1}
      zoomOnDoubleClick={false}
      // The window's commands handle Delete and the arrow keys, as edits that Rust can undo.
      deleteKeyCode={null}
      disableKeyboardA11y
      edgesFocusable={false}
      nodesFocusable={false}
      tabIndex={0}
      proOptions={{ hideAttribution: true }}
    >
      {!far && <Background gap={20} />}
      <RunOverlay />
    </ReactFlow>
  );
}
