import { type FitViewOptions, type OnMove, useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef } from "react";
import { useFocus } from "../shell/focus";
import type { CanvasNode } from "./elements";

export const FIT = {
  maxZoom: 1.1,
  padding: { top: "16px", x: "16px", bottom: "32px" },
} satisfies FitViewOptions;

/** Keeps the graph fitted until the user pans or zooms, and the selected node in view. */
export function useFraming(nodes: CanvasNode[]) {
  const flow = useReactFlow();
  const ref = useRef<HTMLDivElement>(null);
  const steered = useRef(false);
  const selected = useFocus(({ nodes: names }) => (names.length === 1 ? names[0] : undefined));

  useEffect(() => {
    const observer = new ResizeObserver(() => {
      if (!steered.current) requestAnimationFrame(() => flow.fitView(FIT));
    });
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, [flow]);

  const bringIntoView = useEffectEvent((name: string) => {
    const node = nodes.find(({ id }) => id === name);
    const frame = ref.current?.getBoundingClientRect();
    if (!node || !frame) return;
    const x = node.position.x + (node.width ?? 0) / 2;
    const y = node.position.y + (node.height ?? 0) / 2;
    const at = flow.flowToScreenPosition({ x, y });
    if (at.x > frame.left && at.x < frame.right && at.y > frame.top && at.y < frame.bottom) return;
    if (steered.current) flow.setCenter(x, y, { zoom: flow.getZoom() });
    else flow.fitView(FIT);
  });
  useEffect(() => {
    if (selected) bringIntoView(selected);
  }, [selected]);

  const onMove: OnMove = (event) => {
    if (event) steered.current = true;
  };
  return { ref, onMove };
}
