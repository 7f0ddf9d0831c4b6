import { useMemo } from "react";
import { useShallow } from "zustand/react/shallow";
import { useFocus } from "../shell/focus";
import { historyOf, type Progress, progressOf } from "./progress";
import { useRun } from "./store";

/** The open run's progress through the graph on the canvas. Streamed text does not change it. */
export function useProgress(): Progress | null {
  const { head, spans, steps } = useRun(
    useShallow(({ head, spans, steps }) => ({ head, spans, steps })),
  );
  const trail = useFocus((state) => state.trail);
  const step = useFocus((state) => state.step);
  const history = useMemo(() => historyOf(spans, steps, trail), [spans, steps, trail]);
  return useMemo(() => head && progressOf(history, head, step), [history, head, step]);
}
