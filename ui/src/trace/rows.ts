import type { Span } from "../bindings";

/** A span in the trace, with its bar on a clock that stops while the run is paused. */
export type Row = { span: Span; depth: number; parent: boolean; from: number; to: number };

/** The callback tree in reading order, without what lies under a folded span. */
export function rowsOf(spans: Span[], folded: ReadonlySet<number>): Row[] {
  const children = new Map<number | null, Span[]>();
  for (const span of spans) {
    const siblings = children.get(span.parent) ?? [];
    siblings.push(span);
    children.set(span.parent, siblings);
  }

  const rows: Row[] = [];
  /** Adds the rows under `parent`, and returns when the last of them ends. */
  function addChildren(parent: Span | null, start: number, depth: number, shown: boolean): number {
    let end = start;
    let paused = 0;
    for (const span of children.get(parent?.id ?? null) ?? []) {
      // A child cannot start after its elder siblings end unless the run was standing still.
      const byClock = start + span.started_at - (parent ?? span).started_at - paused;
      const from = Math.min(byClock, end);
      paused += byClock - from;
      const row = { span, depth, parent: children.has(span.id), from, to: from };
      if (shown) rows.push(row);
      const inner = addChildren(span, from, depth + 1, shown && !folded.has(span.id));
      row.to = Math.max(inner, from + (span.duration_ms ?? 0));
      end = Math.max(end, row.to);
    }
    return end;
  }
  addChildren(null, 0, 0, true);
  return rows;
}
