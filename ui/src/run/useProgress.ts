import { useMemo } from "react";
import { useShallow } from "zustand/react/shallow";
import { useFocus } from "../shell/focus";
import { type Progress, progressOf } from "./progress";
import { useRun } from "./store";

/** The open run's progress through the graph on the canvas. Streamed text does not change it. */
export function useProgress(): Progress | null {
  const record = useRun(useShallow(({ head, spans, steps }) => ({ head, spans, steps })));
  const trail = useFocus((state) => state.trail);
  const step = useFocus((state) => state.step);
  return useMemo(() => record.head && progressOf(record, trail, step), [record, trail, step]);
}
