// The run's progress, in a store of its own so that each card and wire redraws only for its part.
import { useLayoutEffect } from "react";
import { create } from "zustand";
import { useShallow } from "zustand/react/shallow";
import type { Progress } from "../run/progress";
import { useProgress } from "../run/useProgress";

const useOverlay = create<{ progress: Progress | null }>(() => ({ progress: null }));

export function RunOverlay() {
  const progress = useProgress();
  useLayoutEffect(() => useOverlay.setState({ progress }), [progress]);
  return null;
}

export const useNodeProgress = (name: string) =>
  useOverlay(useShallow(({ progress }) => progress?.nodes.get(name)));

export const useIsTaken = (wire: string) =>
  useOverlay(({ progress }) => progress?.taken.has(wire) ?? false);
