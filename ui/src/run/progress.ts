import { wireId } from "../canvas/wires";
import type { Status } from "../controls/Status";
import { type Crumb, isStepOf, isWithin } from "../shell/focus";
import type { RunRecord } from "./record";

export type NodeProgress = { status: Status; visits: number; span?: number; duration?: number };
export type Progress = { nodes: Map<string, NodeProgress>; taken: Set<string> };

/** How far the graph at the end of `trail` has got, now or as of an earlier step. */
export function progressOf(
  { head, spans, steps }: Pick<RunRecord, "head" | "spans" | "steps">,
  trail: Crumb[],
  asOf: number | null,
): Progress {
  const nodes = new Map<string, NodeProgress>();
  const taken = new Set<string>();
  const path = trail.at(-1)?.path;
  const prefix = path ? `${path}/` : "";
  const nameOf = (node: string) =>
    node.startsWith(prefix) ? node.slice(prefix.length) : undefined;
  function mark(name: string | undefined, status: Status) {
    if (name) nodes.set(name, { visits: 0, ...nodes.get(name), status });
  }

  const settled = steps.filter((step) => isStepOf(trail, step) && step.id <= (asOf ?? step.id));
  for (const step of settled) {
    for (const { from, to, on_error } of step.routes) taken.add(wireId(from, to, on_error));
    for (const name of step.skipped) mark(name, "skipped");
  }
  for (const span of spans) {
    const name = span.kind === "node" && isWithin(trail, span) ? nameOf(span.path) : undefined;
    if (!name || (asOf !== null && (span.step === null || span.step > asOf))) continue;
    const visits = (nodes.get(name)?.visits ?? 0) + 1;
    const duration = span.duration_ms ?? undefined;
    // A node that waits for a pause inside it is asking nothing.
    const status = span.status === "waiting" && head?.status === "paused" ? "paused" : span.status;
    nodes.set(name, { status, visits, span: span.id, duration });
  }

  if (asOf !== null) {
    for (const { to } of settled.at(-1)?.routes ?? []) mark(to, "queued");
  } else if (head && head.status !== "running") {
    const pausedHere = head.interrupts.some((one) => one.kind === "pause" && isWithin(trail, one));
    for (const name of pausedHere ? head.next.map(nameOf) : []) {
      const unfinished = ["paused", "waiting", "failed"].includes(
        nodes.get(name ?? "")?.status ?? "",
      );
      if (!unfinished) mark(name, "queued");
    }
  }
  return { nodes, taken };
}
