// Which part of the graph is in view.
import {
  getViewportForBounds,
  type Rect,
  useReactFlow,
  useReactFlowStoreApi,
  type Viewport,
} from "@xyflow/react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Outline } from "../bindings";
import { useFocus } from "../shell/focus";
import { around, corners, holds, meet, middle } from "./geometry";
import { boundsOf, boxesOf } from "./layout";
import type { Scene } from "./scene";
import { boxOf, selectedIds } from "./selection";

export const MIN_ZOOM = 0.02;
/** Below this, small print cannot be read and is not drawn. */
const READABLE_ZOOM = 0.35;
/** A graph that grows is not shrunk below this to stay in view. */
const COMFORTABLE_ZOOM = 0.55;
const WORKING_ZOOM = 0.8;
const PADDING = { top: "20px", x: "24px", bottom: "32px" } as const;

/** The view as the last fit left it. Any other has been steered by the user. */
let fitted: Viewport | undefined;

export function areaInView({ x, y, zoom }: Viewport, size: { width: number; height: number }) {
  return { x: -x / zoom, y: -y / zoom, width: size.width / zoom, height: size.height / zoom };
}

export function useCamera() {
  const flow = useReactFlow();
  const { viewportStore } = useReactFlowStoreApi();
  function fitting(bounds: Rect) {
    const { width, height } = viewportStore.getState();
    return getViewportForBounds(bounds, width, height, MIN_ZOOM, 1.1, PADDING);
  }
  return {
    fitting,
    fit(outline: Outline) {
      fitted = fitting(boundsOf(outline));
      flow.setViewport(fitted);
    },
    inView: (viewport = flow.getViewport()) => areaInView(viewport, viewportStore.getState()),
    /** Centres a point, near enough to read. */
    lookAt({ x, y }: { x: number; y: number }) {
      const zoom = flow.getZoom();
      flow.setCenter(x, y, { zoom: zoom < READABLE_ZOOM ? WORKING_ZOOM : zoom });
    },
  };
}

/**
 * Keeps the graph fitted until the user pans or zooms, and the selected node in view.
 * `drawn` is the view with a margin: it changes seldom, and nothing outside it needs drawing.
 */
export function useFraming(outline: Outline, scene: Scene) {
  const flow = useReactFlow();
  const camera = useCamera();
  const ref = useRef<HTMLDivElement>(null);
  const [drawn, setDrawn] = useState<Rect>();
  const [far, setFar] = useState(false);
  const selected = useFocus((state) => {
    const ids = [...selectedIds(state), ...state.wires];
    return ids.length === 1 ? ids[0] : undefined;
  });
  const spotlight = useFocus((state) => state.spotlight);

  function follow(viewport: Viewport) {
    const view = camera.inView(viewport);
    setFar(viewport.zoom < READABLE_ZOOM);
    const wanted = around(corners(view), view.width / 5);
    setDrawn((now) => (now && holds(now, view) && now.width < 1.5 * wanted.width ? now : wanted));
  }

  /** Fits the graph if the view is still as the last fit left it, and says whether it did. */
  const refit = useEffectEvent((least = READABLE_ZOOM) => {
    const [now, before] = [flow.getViewport(), fitted];
    const steered = before && (now.x !== before.x || now.y !== before.y);
    let next = camera.fitting(boundsOf(outline));
    const fits = next.zoom >= least;
    if (steered || (before && !fits)) {
      follow(now);
      return false;
    }
    if (!fits) {
      const { x = 0, y = 0 } = boxesOf(outline).get("start") ?? {};
      next = { x: 80 - x * WORKING_ZOOM, y: 40 - y * WORKING_ZOOM, zoom: WORKING_ZOOM };
    }
    fitted = next;
    flow.setViewport(next);
    follow(next);
    return fits;
  });

  useEffect(() => {
    fitted = undefined;
    refit();
    const observer = new ResizeObserver(() => refit());
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);

  const bringIntoView = useEffectEvent((id: string) => {
    const box = boxOf(outline, id) ?? scene.wires.find((wire) => wire.id === id)?.box;
    // Anything that can be clicked stays put, or it would jump from under the pointer.
    if (box && !meet(camera.inView(), box) && !refit(COMFORTABLE_ZOOM)) camera.lookAt(middle(box));
  });
  useEffect(() => {
    if (selected) bringIntoView(selected);
  }, [selected]);
  useEffect(() => {
    if (spotlight) bringIntoView(spotlight);
  }, [spotlight]);

  // A node that is added may push others out of view.
  const known = useRef(outline.nodes.length);
  const grew = useEffectEvent((count: number) => {
    const newest = count > known.current && boxOf(outline, outline.nodes.at(-1)?.name ?? "");
    known.current = count;
    if (holds(camera.inView(), boundsOf(outline)) || refit(COMFORTABLE_ZOOM)) return;
    if (newest && !holds(camera.inView(), newest)) camera.lookAt(middle(newest));
  });
  useEffect(() => grew(outline.nodes.length), [outline.nodes.length]);

  return { ref, drawn, far, follow };
}
