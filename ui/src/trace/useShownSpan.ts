import { useMemo } from "react";
import type { Span } from "../bindings";
import { useRun } from "../run/store";
import { isWithin, joinPath, useFocus } from "../shell/focus";

/**
 * The visits to a node of the graph on the canvas, and the span that stands for the selection: the
 * one chosen in the trace, or else that node's latest visit by the step in view.
 */
export function useShownSpan(node: string | undefined): { span?: Span; visits: Span[] } {
  const spans = useRun((run) => run.spans);
  const trail = useFocus((state) => state.trail);
  const chosen = useFocus((state) => state.span);
  const step = useFocus((state) => state.step);
  const atTerminal = node === "start" || node === "end";
  const visits = useMemo(() => {
    if (node === undefined) return [];
    const graph = trail.at(-1)?.path ?? "";
    const [kind, path] = atTerminal ? ["graph", graph] : ["node", joinPath(graph, node)];
    return spans.filter(
      (span) => span.kind === kind && span.path === path && isWithin(trail, span),
    );
  }, [spans, trail, node, atTerminal]);
  const latest = visits.findLast(
    (visit) => atTerminal || step === null || (visit.step ?? step + 1) <= step,
  );
  return { span: spans[chosen ?? -1] ?? latest, visits };
}
