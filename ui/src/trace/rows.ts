import type { Span } from "../bindings";

/** A span in the trace, with its bar on a clock that stops while the run is paused. */
export type Row = { span: Span; depth: number; parent: boolean; from: number; to: number };

/** The callback tree in reading order. */
export function rowsOf(spans: Span[]): Row[] {
  const children = new Map<number | null, Span[]>();
  for (const span of spans) {
    const siblings = children.get(span.parent) ?? [];
    siblings.push(span);
    children.set(span.parent, siblings);
  }

  const rows: Row[] = [];
  /** Adds the rows under `parent`, and returns when the last of them ends. */
  function addChildren(parent: Span | null, start: number, depth: number): number {
    let end = start;
    let paused = 0;
    for (const span of children.get(parent?.id ?? null) ?? []) {
      // A child cannot start after its elder siblings end unless the run was standing still.
      const byClock = start + span.started_at - (parent ?? span).started_at - paused;
      const from = Math.min(byClock, end);
      paused += byClock - from;
      const row = { span, depth, parent: children.has(span.id), from, to: from };
      rows.push(row);
      const inner = row.parent ? addChildren(span, from, depth + 1) : from;
      row.to = Math.max(inner, from + (span.duration_ms ?? 0));
      end = Math.max(end, row.to);
    }
    return end;
  }
  addChildren(null, 0, 0);
  return rows;
}

/** The rows that are wanted, and those that lead to them. */
export function narrowed(rows: Row[], wanted: (span: Span) => boolean): Row[] {
  const leading = new Set<number | null>();
  const keep = ({ span }: Row) =>
    (leading.has(span.id) || wanted(span)) && leading.add(span.parent);
  return rows.toReversed().filter(keep).reverse();
}

/** The rows that no folded span hides. */
export function unfolded(rows: Row[], folded: ReadonlySet<number>): Row[] {
  let hiddenBelow = Number.POSITIVE_INFINITY;
  return rows.filter(({ span, depth }) => {
    if (depth > hiddenBelow) return false;
    hiddenBelow = folded.has(span.id) ? depth : Number.POSITIVE_INFINITY;
    return true;
  });
}
