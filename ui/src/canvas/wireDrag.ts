// Drawing a wire, or moving one of its ends, with the pointer.
import type { ReactFlowInstance } from "@xyflow/react";
import type { PointerEvent as ReactPointerEvent } from "react";
import { create } from "zustand";
import { commands, type Fitting, type Position } from "../bindings";
import { currentOutline, inCurrentFile } from "../editor/store";
import { addAfter } from "./adding";
import { connect, type Joint, reconnect } from "./connecting";
import { CARD } from "./layout";
import type { Wire } from "./wires";

/** The end that stays put, and the wire whose other end is being moved, if any. */
type Anchor = { node: string; side: "output" | "input"; moving?: Wire };
type State = { drag?: Anchor & { to: Position; over?: string }; fits?: Map<string, Fitting> };

export const useWireDrag = create<State>(() => ({}));

const THRESHOLD = 4;
const EDGE = 24;
const CARDS = ".react-flow__node:not(.react-flow__node-note)";

/** How far to pan in one frame while the pointer is near an edge of the canvas. */
const push = (at: number, low: number, high: number) =>
  at < low + EDGE ? 10 : at > high - EDGE ? -10 : 0;

export function dragWire(flow: ReactFlowInstance, press: ReactPointerEvent, anchor: Anchor) {
  const frame = press.currentTarget.closest(".react-flow")?.getBoundingClientRect();
  const origin = { x: press.clientX, y: press.clientY };
  const gesture = new AbortController();
  const { signal } = gesture;
  let pointer = origin;
  let started = false;
  let hasLeft = false;

  function aim() {
    const under = document.elementFromPoint(pointer.x, pointer.y);
    const card = under?.closest<HTMLElement>(CARDS)?.dataset.id;
    hasLeft ||= card !== anchor.node;
    const onCanvas = !card && Boolean(under?.closest(".react-flow__pane"));
    return { to: flow.screenToFlowPosition(pointer), over: hasLeft ? card : undefined, onCanvas };
  }

  function panAtEdges() {
    if (signal.aborted || !frame) return;
    const dx = push(pointer.x, frame.left, frame.right);
    const dy = push(pointer.y, frame.top, frame.bottom);
    const { x, y, zoom } = flow.getViewport();
    if (dx || dy) {
      flow.setViewport({ x: x + dx, y: y + dy, zoom });
      useWireDrag.setState({ drag: { ...anchor, ...aim() } });
    }
    requestAnimationFrame(panAtEdges);
  }

  async function start() {
    started = true;
    requestAnimationFrame(panAtEdges);
    const { nodes } = await inCurrentFile((file) =>
      commands.wireFits(file, anchor.node, anchor.side),
    );
    const fits = new Map(nodes.map((fitting) => [fitting.name, fitting]));
    if (!signal.aborted) useWireDrag.setState({ fits });
  }

  function track({ clientX: x, clientY: y }: PointerEvent) {
    pointer = { x, y };
    if (!started && Math.hypot(x - origin.x, y - origin.y) > THRESHOLD) start();
    if (started) useWireDrag.setState({ drag: { ...anchor, ...aim() } });
  }

  function end() {
    gesture.abort();
    useWireDrag.setState({}, true);
  }

  function release(event: PointerEvent) {
    track(event);
    const { to, over, onCanvas } = aim();
    end();
    const outline = currentOutline();
    const { node, side, moving } = anchor;
    const joint: Joint | undefined = event.shiftKey ? "error" : event.altKey ? "case" : undefined;
    if (!outline) return;
    if (moving) {
      const ends = side === "output" ? [node, over] : [over, node];
      if (ends[0] && ends[1]) reconnect(outline, moving, ends[0], ends[1]);
    } else if (!started) addAfter(outline, node, joint);
    else if (over) connect(outline, node, over, joint);
    else if (onCanvas) {
      addAfter(outline, node, joint, { x: to.x - CARD.width / 2, y: to.y - CARD.height / 2 });
    }
  }

  window.addEventListener("pointermove", track, { signal });
  window.addEventListener("pointerup", release, { signal });
  window.addEventListener("pointercancel", end, { signal });
  window.addEventListener("keydown", ({ key }) => key === "Escape" && end(), { signal });
}
