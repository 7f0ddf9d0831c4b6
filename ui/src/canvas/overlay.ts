// The run's progress, in a store of its own so that each card and wire redraws only for its part.
import { useLayoutEffect } from "react";
import { create } from "zustand";
import { useShallow } from "zustand/react/shallow";
import type { Moment } from "../bindings";
import { useMoment } from "../debugger/moment";
import type { Progress } from "../run/progress";
import { useRun } from "../run/store";
import { useProgress } from "../run/useProgress";
import { useFocus } from "../shell/focus";
import { wireId } from "./wires";

type Overlay = {
  progress: Progress | null;
  notes: Map<string, Moment["held"][number]>;
  values: Map<string, string>;
};

const useOverlay = create<Overlay>(() => ({ progress: null, notes: new Map(), values: new Map() }));

export function RunOverlay() {
  const progress = useProgress();
  const moment = useMoment((state) => state.moment);
  const status = useRun(({ head }) => head?.status);
  const lookingBack = useFocus(({ step }) => step !== null);
  // Values would only flicker while a run moves, and nothing waits once it is over.
  const still =
    lookingBack || (status !== "running" && status !== "completed") ? moment : undefined;
  useLayoutEffect(() => useOverlay.setState({ progress }), [progress]);
  useLayoutEffect(() => {
    useOverlay.setState({
      notes: new Map(still?.held.map((held) => [held.node, held])),
      values: new Map(still?.edges.map(({ from, to, value }) => [wireId(from, to), value.preview])),
    });
  }, [still]);
  return null;
}

/** A node that was sent a value is not next while it waits for others. */
export const useNodeProgress = (name: string) =>
  useOverlay(
    useShallow(({ progress, notes }) => {
      const node = progress?.nodes.get(name);
      return node?.status === "queued" && notes.has(name) ? undefined : node;
    }),
  );

export const useIsTaken = (wire: string) =>
  useOverlay(({ progress }) => progress?.taken.has(wire) ?? false);

export const useNodeNote = (name: string) => useOverlay(({ notes }) => notes.get(name));

export const useWireValue = (wire: string) => useOverlay(({ values }) => values.get(wire));
