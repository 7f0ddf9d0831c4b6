import { ViewportPortal } from "@xyflow/react";
import { useMemo } from "react";
import { useFocus } from "../shell/focus";
import type { CanvasNode, Scene } from "./scene";

export const outlines = (nodes: CanvasNode[]) =>
  nodes.map(({ box }) => `M${box.x} ${box.y}h${box.width}v${box.height}h${-box.width}z`).join("");

/** A big graph from far away: a few paths in place of thousands of cards. */
export function Overview({ scene }: { scene: Scene }) {
  const selected = useFocus((state) => state.nodes);
  const paths = useMemo(() => {
    const cards = scene.nodes.filter(({ type }) => type !== "note");
    const chosen = new Set(selected);
    const lines = scene.wires.map(({ points }) => points.map(({ x, y }) => `${x} ${y}`).join("L"));
    return {
      wires: lines.map((line) => `M${line}`).join(""),
      cards: outlines(cards),
      faulty: outlines(
        cards.filter(
          (one) =>
            one.type === "card" && one.data.problems.some(({ severity }) => severity === "error"),
        ),
      ),
      selected: outlines(cards.filter(({ id }) => chosen.has(id))),
    };
  }, [scene, selected]);
  return (
    <ViewportPortal>
      <svg className="wires overview" role="img" aria-label="The whole graph. Click to zoom in.">
        {Object.entries(paths).map(([part, d]) => (
          <path key={part} data-part={part} d={d} />
        ))}
      </svg>
    </ViewportPortal>
  );
}
