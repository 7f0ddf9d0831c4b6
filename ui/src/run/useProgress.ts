import { useMemo } from "react";
import { useShallow } from "zustand/react/shallow";
import { currentPath, useFocus } from "../shell/focus";
import { type Progress, progressOf } from "./progress";
import { useRun } from "./store";

/** The open run's progress through the graph on the canvas. Streamed text does not change it. */
export function useProgress(): Progress | null {
  const record = useRun(useShallow(({ head, spans, steps }) => ({ head, spans, steps })));
  const path = useFocus(currentPath);
  const step = useFocus((state) => state.step);
  return useMemo(() => record.head && progressOf(record, path, step), [record, path, step]);
}
