import type { RunHead, Span, Step } from "../bindings";
import { wireId } from "../canvas/wires";
import type { Status } from "../controls/Status";
import { type Crumb, isStepOf, isWithin, joinPath } from "../shell/focus";

export type NodeProgress = { status: Status; visits: number; span?: number; duration?: number };
export type Progress = { nodes: Map<string, NodeProgress>; taken: Set<string> };

/** What the graph at the end of a trail has done, sorted so that any step of it is quick to show. */
export function historyOf(spans: Span[], steps: Step[], trail: Crumb[]) {
  const prefix = joinPath(trail.at(-1)?.path ?? "", "");
  const nameOf = (node: string) =>
    node.startsWith(prefix) ? node.slice(prefix.length) : undefined;
  const own = steps.filter((step) => isStepOf(trail, step));
  const [firstTaken, firstSkipped] = [new Map<string, number>(), new Map<string, number>()];
  for (const { id, routes, skipped } of own.toReversed()) {
    for (const { from, to, on_error } of routes) firstTaken.set(wireId(from, to, on_error), id);
    for (const name of skipped) firstSkipped.set(name, id);
  }
  const visits = new Map<string, Span[]>();
  for (const span of spans) {
    const name = span.kind === "node" && isWithin(trail, span) ? nameOf(span.path) : undefined;
    if (name) visits.get(name)?.push(span) ?? visits.set(name, [span]);
  }
  // Reading each visit's step from its span would take most of a frame in a long run.
  const visited = [...visits].map(([name, spans]) => ({
    name,
    spans,
    steps: spans.map(({ step }) => step),
  }));
  return { trail, nameOf, steps: own, firstTaken, firstSkipped, visited };
}

/** How far a graph has got, now or as of an earlier step. */
export function progressOf(
  { trail, nameOf, steps, firstTaken, firstSkipped, visited }: ReturnType<typeof historyOf>,
  head: RunHead | null,
  asOf: number | null,
): Progress {
  const isPast = (step: number | null) => asOf === null || (step !== null && step <= asOf);
  const soFar = (firsts: Map<string, number>) =>
    [...firsts].flatMap(([name, step]) => (isPast(step) ? name : []));
  const nodes = new Map<string, NodeProgress>();
  const taken = new Set(soFar(firstTaken));
  function mark(name: string | undefined, status: Status) {
    if (name) nodes.set(name, { visits: 0, ...nodes.get(name), status });
  }

  for (const name of soFar(firstSkipped)) mark(name, "skipped");
  for (const node of visited) {
    const span = node.spans[node.steps.findLastIndex(isPast)];
    if (!span) continue;
    const duration = span.duration_ms ?? undefined;
    // A node that waits for a pause inside it is asking nothing.
    const status = span.status === "waiting" && head?.status === "paused" ? "paused" : span.status;
    const visits = node.steps.reduce<number>(
      (count, step) => (isPast(step) ? count + 1 : count),
      0,
    );
    nodes.set(node.name, { status, visits, span: span.id, duration });
  }

  if (asOf !== null) {
    for (const { to } of steps.findLast(({ id }) => isPast(id))?.routes ?? []) mark(to, "queued");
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
