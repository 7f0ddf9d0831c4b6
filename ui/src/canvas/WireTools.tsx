import { useReactFlow } from "@xyflow/react";
import type { PointerEvent } from "react";
import type { Position } from "../bindings";
import { CommandButton } from "../commands/CommandButton";
import { useSelectionCommands } from "../commands/useSelectionCommands";
import { useWireCommands } from "../commands/useWireCommands";
import { useInPlace } from "./connecting";
import { labelPlace } from "./routing";
import type { DrawnWire } from "./scene";
import { dragWire } from "./wireDrag";

const at = ({ x, y }: Position) => ({ translate: `${x}px ${y}px` });

/** On the selected wire: a grip at each end, and its commands. */
export function WireTools({ wire }: { wire: DrawnWire }) {
  const flow = useReactFlow();
  const { insertNode, editCondition, makeCase, mapFields } = useWireCommands();
  const { remove } = useSelectionCommands();
  const typing = useInPlace((open) => open.wire === wire.id);
  const [first, last] = [wire.points[0], wire.points.at(-1)];
  if (!first || !last || typing) return null;

  const grip = (end: "source" | "target", place: Position) => (
    <div
      className="wire-grip nopan"
      data-grip={end}
      title="Drag onto another node"
      style={at(place)}
      onPointerDown={(event: PointerEvent) => {
        if (event.button !== 0) return;
        if (end === "source")
          dragWire(flow, event, { node: wire.target, side: "input", moving: wire });
        else dragWire(flow, event, { node: wire.source, side: "output", moving: wire });
      }}
    />
  );
  const place = labelPlace(wire.points);
  const labelled = wire.arms.length > 0 || wire.problems.length > 0 || wire.onError;
  const tools = [insertNode, editCondition, makeCase, mapFields, remove].filter(({ run }) => run);
  return (
    <>
      {grip("source", first)}
      {grip("target", last)}
      <div
        className="wire-tools floating nopan"
        role="toolbar"
        aria-label="Wire"
        style={at({ x: place.x + 14, y: place.y + (labelled ? -44 : -15) })}
      >
        {tools.map((command) => (
          <CommandButton key={command.name} command={command} />
        ))}
      </div>
    </>
  );
}
