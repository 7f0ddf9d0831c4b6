import { Background, type NodeChange, ReactFlow, useKeyPress, useReactFlow } from "@xyflow/react";
import { type MouseEvent, type PointerEvent, useMemo } from "react";
import type { Outline, Problem } from "../bindings";
import { showCanvasMenu } from "../commands/CanvasMenu";
import { useFocus } from "../shell/focus";
import { enter, select } from "../shell/navigation";
import { CanvasTools } from "./CanvasTools";
import { meet } from "./geometry";
import { Minimap } from "./Minimap";
import { NodeCard, Terminal } from "./NodeCard";
import { NoteCard } from "./NoteCard";
import { Overview } from "./Overview";
import { RunOverlay } from "./overlay";
import { type CanvasNode, type Scene, sceneOf } from "./scene";
import { boxOf, selectedIds, selectIds } from "./selection";
import { useCardDrag } from "./useCardDrag";
import { MIN_ZOOM, useCamera, useFraming } from "./useFraming";
import { useUnchanged } from "./useUnchanged";
import { WireLayer } from "./WireLayer";
import { dragWire } from "./wireDrag";
import "./cards.css";
import "./wires.css";

const NODE_TYPES = { card: NodeCard, terminal: Terminal, note: NoteCard };
const GRID: [number, number] = [2, 2];
const ADDS_TO_SELECTION = ["Control", "Meta", "Shift"];
/** A graph this small is drawn whole, in view or not. */
const ALWAYS_DRAWN = 100;
/** More cards than this in view are drawn as plain shapes. */
const MOST_CARDS = 300;
const NOTHING: Scene = { nodes: [], wires: [] };

type Props = { outline: Outline; problems: Problem[]; editable: boolean };

/** React Flow pans, zooms, selects and drags cards. Wires are drawn from the cards' known boxes. */
export function Canvas({ outline, problems, editable }: Props) {
  const flow = useReactFlow();
  const camera = useCamera();
  const selectedNodes = useFocus((state) => state.nodes);
  const selectedNotes = useFocus((state) => state.notes);
  const panning = useKeyPress("Space", {
    actInsideInputWithModifier: false,
    preventDefault: false,
  });
  const scene = useMemo(() => sceneOf(outline, problems), [outline, problems]);
  const { ref, drawn, far, follow } = useFraming(outline, scene);
  const drag = useCardDrag(outline, scene);

  const area = scene.nodes.length > ALWAYS_DRAWN ? drawn : "everywhere";
  const shown = useMemo(() => {
    if (area === "everywhere") return scene;
    const inArea = ({ box }: Pick<CanvasNode, "box">) => area !== undefined && meet(box, area);
    return { nodes: scene.nodes.filter(inArea), wires: scene.wires.filter(inArea) };
  }, [scene, area]);
  const crowded = far && shown.nodes.length > MOST_CARDS;
  const cards = useUnchanged(crowded ? NOTHING.nodes : shown.nodes);
  const wires = useUnchanged(crowded ? NOTHING.wires : shown.wires);

  const nodes = useMemo(() => {
    const selected = new Set(selectedIds({ nodes: selectedNodes, notes: selectedNotes }));
    return scene.nodes.flatMap((node): CanvasNode[] => {
      const position = drag.places.get(node.id);
      const visible = cards.get(node.id);
      if (!position && !selected.has(node.id)) return visible ? [visible] : [];
      // What is selected stays known to React Flow, which drags and deselects it with the rest.
      const hidden = !visible && !(position && drag.places.size === 1);
      return [
        { ...(visible ?? node), hidden, selected: true, position: position ?? node.position },
      ];
    });
  }, [scene, cards, selectedNodes, selectedNotes, drag.places]);

  function changeNodes(changes: NodeChange<CanvasNode>[]) {
    drag.follow(changes);
    const selections = changes.filter((change) => change.type === "select");
    if (selections.length === 0) return;
    // An undo may have removed what was selected.
    const after = new Set(selectedIds(useFocus.getState()).filter((id) => boxOf(outline, id)));
    for (const { id, selected } of selections) {
      if (selected) after.add(id);
      else after.delete(id);
    }
    selectIds([...after]);
  }

  function press(event: PointerEvent<HTMLDivElement>) {
    const { target, currentTarget } = event;
    if (!(target instanceof Element) || target.closest("textarea, .cm-editor")) return;
    // Taking the focus first commits a field being typed in, before the selection changes.
    currentTarget.focus();
    const node = target.closest<HTMLElement>("[data-port]")?.dataset.port;
    if (node && event.button === 0) dragWire(flow, event, { node, side: "output" });
  }

  const pointOf = ({ clientX, clientY }: MouseEvent) =>
    flow.screenToFlowPosition({ x: clientX, y: clientY });

  function openMenu(event: MouseEvent) {
    if (!(event.target instanceof Element) || event.target.closest("textarea, .cm-editor")) return;
    event.preventDefault();
    const id = event.target.closest<HTMLElement>(".react-flow__node")?.dataset.id;
    const wire = event.target.closest<HTMLElement>("[data-of-wire]")?.dataset.ofWire;
    if (wire) select([], [wire]);
    else if (id && !selectedIds(useFocus.getState()).includes(id)) selectIds([id]);
    else if (!id) select([]);
    showCanvasMenu({ x: event.clientX, y: event.clientY }, pointOf(event));
  }

  return (
    <ReactFlow<CanvasNode>
      ref={ref}
      aria-label={`The graph ${outline.name}`}
      data-far={far}
      data-editable={editable && !panning}
      data-framed={drawn !== undefined}
      nodes={nodes}
      nodeTypes={NODE_TYPES}
      onNodesChange={(changes) => changeNodes(changes.toArray())}
      onNodeDragStop={(_event, _node, moved) => drag.drop(moved)}
      onNodeDoubleClick={(_event, node) => node.type === "card" && enter(node.data.node)}
      onPaneClick={(event) => (crowded ? camera.lookAt(pointOf(event)) : select([]))}
      onPointerDownCapture={press}
      onContextMenu={openMenu}
      onViewportChange={follow}
      nodesDraggable={editable && !panning}
      multiSelectionKeyCode={ADDS_TO_SELECTION}
      elevateNodesOnSelect={false}
      nodeDragThreshold={3}
      snapToGrid
      snapGrid={GRID}
      minZoom={MIN_ZOOM}
      zoomOnDoubleClick={false}
      // The window's commands handle Delete and the arrow keys, as edits that Rust can undo.
      deleteKeyCode={null}
      disableKeyboardA11y
      nodesFocusable={false}
      tabIndex={0}
      proOptions={{ hideAttribution: true }}
    >
      {!far && <Background gap={20} />}
      {crowded ? (
        <Overview scene={scene} />
      ) : (
        <WireLayer {...{ outline, editable }} wires={[...wires.values()]} drag={drag} />
      )}
      <CanvasTools blank={editable && outline.nodes.length === 0} />
      <Minimap outline={outline} scene={scene} />
      <RunOverlay />
    </ReactFlow>
  );
}
