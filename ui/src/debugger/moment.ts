// The superstep being looked at. Rust works it out once for the canvas and all the panels.
import { useLayoutEffect } from "react";
import { create } from "zustand";
import { commands, type Moment } from "../bindings";
import { useRun } from "../run/store";
import { placeOf, useFocus } from "../shell/focus";
import { useLatest } from "../shell/useLatest";

/** `moment` is undefined until it is known, and null if the run has not entered the graph. */
export const useMoment = create<{ moment?: Moment | null; error?: string }>(() => ({}));

/** The arguments that name what is being looked at, and the keys under which to load it. */
export function useViewpoint() {
  const run = useRun(({ head }) => head?.id);
  const progress = useRun(({ head, steps }) => `${steps.length} ${head?.edits} ${head?.status}`);
  const place = placeOf(useFocus(({ trail }) => trail));
  const step = useFocus((state) => state.step);
  return { run, step, place, subject: JSON.stringify([run, place]), version: step ?? progress };
}

export function useMomentLoader() {
  const { run, step, place, subject, version } = useViewpoint();
  const moving = useRun(({ head }) => head?.status === "running" || head?.loading) && step === null;
  const onShow = useFocus(({ panel }) => panel === "State" || panel === "Step");
  const wanted = run !== undefined && (onShow || !moving);
  const { value, error } = useLatest(subject, [version, wanted], async () =>
    wanted ? commands.runMoment(run, step, place) : undefined,
  );
  useLayoutEffect(() => useMoment.setState({ moment: value, error }), [value, error]);
}
