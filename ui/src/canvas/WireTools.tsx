// What the selected wire offers.
import { useReactFlow } from "@xyflow/react";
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

/** Dragging one end leaves the wire hanging from the other. */
export function WireGrips({ wire }: { wire: DrawnWire }) {
  const flow = useReactFlow();
  const grips = [
    { end: "source", at: wire.points[0], node: wire.target, side: "input" },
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
