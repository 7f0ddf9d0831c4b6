// Moving the canvas through a run: to a step, back and forth between steps, and after its pauses.
import { useEffect, useRef } from "react";
import type { Place, Step } from "../bindings";
import { useRun } from "../run/store";
import { focus, isStepOf, joinPath, placeOf, useFocus } from "../shell/focus";
import { goTo, trailTo } from "../shell/navigation";
import { landings, type Move } from "./history";

/** Brings a graph of the run onto the canvas or, if it has no drawing, the nearest one around it. */
async function showPlace({ graph, items }: Place) {
  const here = () => JSON.stringify(placeOf(useFocus.getState().trail));
  if (here() === JSON.stringify({ graph, items })) return;
  const { trail } = await trailTo(joinPath(graph, "start"), items);
  if (here() !== JSON.stringify(placeOf(trail))) await goTo(trail);
}

export async function showStep(step: Step | undefined) {
  if (!step) return;
  await showPlace(step);
  focus({ step: step.id, span: null, spotlight: step.nodes[0] ?? "start" });
}

/** The step being looked at, or else the latest of the graph on the canvas. */
export function stepInView(): Step | undefined {
  const { trail, step } = useFocus.getState();
  const { steps } = useRun.getState();
  return step === null ? steps.findLast((one) => isStepOf(trail, one)) : steps[step];
}

export async function showNow() {
  const pause = useRun.getState().head?.pause;
  if (pause) await showPlace(pause.place);
  focus({ step: null, span: null });
}

/** Steps through what has happened, as the same keys step through what has not. */
export async function travel(move: Move) {
  const { steps, head } = useRun.getState();
  const from = stepInView();
  if (!from) return;
  // A run that stands between two steps looks just as it did after the last one.
  const isBetweenSteps = head?.status === "paused" || head?.status === "completed";
  if (useFocus.getState().step === null && !isBetweenSteps) return showStep(from);
  for (const step of landings(steps, from, from.id, move)) {
    if (move !== "back" && isBetweenSteps && step === steps.at(-1)) break;
    const { trail } = await trailTo(joinPath(step.graph, "start"), step.items);
    if (isStepOf(trail, step)) return showStep(step);
  }
  if (move === "back") return;
  if (!head?.pause) await showPlace({ graph: "", items: [] });
  await showNow();
}

/** Takes the canvas to wherever the run pauses, and out again when it goes on to something else. */
export function useFollowPauses() {
  const stop = useRun(({ head, steps }) =>
    head && !head.loading && head.status !== "running"
      ? JSON.stringify([head.id, head.status, head.pause?.place, steps.length])
      : undefined,
  );
  const ledInto = useRef<string>(undefined);
  useEffect(() => {
    const { head } = useRun.getState();
    if (!stop || !head || useFocus.getState().step !== null) return;
    const place = head.pause?.place;
    const wasLed = ledInto.current === head.id;
    ledInto.current = place?.graph ? head.id : undefined;
    const node = head.next[0] ?? head.error?.node ?? head.interrupts[0]?.node;
    async function follow() {
      if (place || wasLed) await showPlace(place ?? { graph: "", items: [] });
      const prefix = joinPath(placeOf(useFocus.getState().trail).graph, "");
      if (node?.startsWith(prefix)) focus({ spotlight: node.slice(prefix.length).split("/")[0] });
    }
    follow();
  }, [stop]);
}
