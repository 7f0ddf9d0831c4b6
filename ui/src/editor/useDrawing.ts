import { useMemo } from "react";
import { drawingOf, hostPath } from "../agents/inside";
import type { Outline, Problem } from "../bindings";
import { perOutline } from "../canvas/wires";
import { useRun } from "../run/store";
import { useFocus } from "../shell/focus";
import { useCurrentGraph } from "./store";

export type Drawing = { outline: Outline | null; problems: Problem[]; editable: boolean };

/** What a graph does, leaving out where its nodes are drawn. */
const behaviour = perOutline(({ nodes, edges, error_edges, branches, types, mode }) => {
  const settings = nodes.map(({ name, kind, config }) => [name, kind, config]);
  return JSON.stringify([settings, edges, error_edges, branches, types, mode]);
});

/** What is on the canvas: a graph, or the inside of one of its agents. */
export function useDrawing(): Drawing {
  const file = useFileDrawing();
  const agent = useFocus(({ trail }) => trail.at(-1)?.agent);
  return useMemo(() => {
    if (agent === undefined) return file;
    const outline = drawingOf(file.outline, agent)?.outline ?? null;
    return { outline, problems: [], editable: false };
  }, [file, agent]);
}

/** The open document, unless the open run used another version of it. */
export function useFileDrawing(): Drawing {
  const view = useCurrentGraph();
  const path = useFocus(({ trail }) => hostPath(trail.at(-1)));
  const pinned = useRun((run) => run.outlines[path]);
  // Opening a run of the same graph keeps this object, so the canvas is not laid out again.
  const document = useMemo((): Drawing => {
    const outline = view?.outline ?? null;
    const problems = view?.problems.filter(({ file }) => file === view.file) ?? [];
    return { outline, problems, editable: outline !== null };
  }, [view]);
  return useMemo(() => {
    const same = !pinned || (document.outline && behaviour(document.outline) === behaviour(pinned));
    return same ? document : { outline: pinned, problems: [], editable: false };
  }, [document, pinned]);
}
