// React Flow's own minimap knows only the cards that are drawn, and redraws them all on each pan.
import { useReactFlow, useViewportStore } from "@xyflow/react";
import { type PointerEvent, useEffect, useRef } from "react";
import type { Outline } from "../bindings";
import { holds } from "./geometry";
import { boundsOf } from "./layout";
import { outlines } from "./Overview";
import type { Scene } from "./scene";
import { areaInView } from "./useFraming";

const SIZE = { width: 148, height: 96 };
const MARGIN = 6;

/** Shown while part of the graph is out of view. */
export function Minimap({ outline, scene }: { outline: Outline; scene: Scene }) {
  const flow = useReactFlow();
  const picture = useRef<HTMLCanvasElement>(null);
  const { transform, ...size } = useViewportStore();
  const view = areaInView({ x: transform[0], y: transform[1], zoom: transform[2] }, size);
  const bounds = boundsOf(outline);
  const scale = Math.min(
    (SIZE.width - 2 * MARGIN) / bounds.width,
    (SIZE.height - 2 * MARGIN) / bounds.height,
  );
  const left = (SIZE.width - bounds.width * scale) / 2 - bounds.x * scale;
  const top = (SIZE.height - bounds.height * scale) / 2 - bounds.y * scale;

  useEffect(() => {
    const pen = picture.current?.getContext("2d");
    if (!pen) return;
    pen.resetTransform();
    pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
    pen.setTransform(2 * scale, 0, 0, 2 * scale, 2 * left, 2 * top);
    // A grey that shows on both themes.
    pen.fillStyle = "#8a8f9d99";
    pen.fill(new Path2D(outlines(scene.nodes)));
  }, [scene, scale, left, top]);

  function steer({ buttons, clientX, clientY, currentTarget, pointerId }: PointerEvent) {
    if (buttons !== 1) return;
    currentTarget.setPointerCapture(pointerId);
    const { x, y } = currentTarget.getBoundingClientRect();
    const zoom = flow.getZoom();
    flow.setCenter((clientX - x - left) / scale, (clientY - y - top) / scale, { zoom });
  }

  return (
    <div
      className="minimap floating"
      role="img"
      aria-label="Minimap"
      hidden={holds(view, bounds)}
      style={SIZE}
      onPointerDown={steer}
      onPointerMove={steer}
    >
      <canvas ref={picture} width={2 * SIZE.width} height={2 * SIZE.height} style={SIZE} />
      <div
        style={{
          left: view.x * scale + left,
          top: view.y * scale + top,
          width: view.width * scale,
          height: view.height * scale,
        }}
      />
    </div>
  );
}
