// What the selected wire offers.
import { useReactFlow } from "@xyflow/react";
import type { Position } from "../bindings";
import { CommandButton } from "../commands/CommandButton";
import { useSelectionCommands } from "../commands/useSelectionCommands";
import { useWireCommands } from "../commands/useWireCommands";
import type { DrawnWire } from "./scene";
import { dragWire } from "./wireDrag";

export function WireTools() {
  const { insertNode, editCondition, makeCase, mapFields } = useWireCommands();
  const { remove } = useSelectionCommands();
  const tools = [insertNode, editCondition, makeCase, mapFields, remove].filter(({ run }) => run);
  return (
    <div className="wire-tools floating nopan" role="toolbar" aria-label="Wire">
      {tools.map((command) => (
        <CommandButton key={command.name} command={command} />
      ))}
    </div>
  );
}

const CLEAR_OF_DOT = 15;

/** A little way along a wire, so that the dot where it starts can still start another. */
function pastTheDot([dot, next]: Position[]) {
  if (!dot || !next) return dot;
  const along = (axis: "x" | "y") => dot[axis] + Math.sign(next[axis] - dot[axis]) * CLEAR_OF_DOT;
  return { x: along("x"), y: along("y") };
}

/** Dragging one end leaves the wire hanging from the other. */
export function WireGrips({ wire }: { wire: DrawnWire }) {
  const flow = useReactFlow();
  const grips = [
    { end: "source", at: pastTheDot(wire.points), node: wire.target, side: "input" },
    { end: "target", at: wire.points.at(-1), node: wire.source, side: "output" },
  ] as const;
  return grips.map(({ end, at, node, side }) => (
    <div
      key={end}
      className="wire-grip nopan"
      data-grip={end}
      title="Drag onto another node"
      style={{ translate: `${at?.x}px ${at?.y}px` }}
      onPointerDown={(event) =>
        event.button === 0 && dragWire(flow, event, { node, side, moving: wire })
      }
    />
  ));
}
