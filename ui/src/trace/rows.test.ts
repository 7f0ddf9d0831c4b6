import { expect, test } from "vitest";
import type { Span } from "../bindings";
import { rowsOf } from "./rows";

const span = (id: number, parent: number | null, started_at: number, duration_ms: number) =>
  ({ id, parent, started_at, duration_ms }) as Span;
const bars = (spans: Span[], folded: number[] = []) =>
  rowsOf(spans, new Set(folded)).map(({ span, from, to }) => [span.id, from, to]);

test("an hour's pause leaves no gap, and parallel work still overlaps", () => {
  const later = 3_600_000;
  const spans = [
    span(0, null, 0, 50),
    span(1, 0, 0, 20),
    span(2, 0, later, 30),
    span(3, 0, later + 5, 10),
  ];
  expect(bars(spans)).toEqual([
    [0, 0, 50],
    [1, 0, 20],
    [2, 20, 50],
    [3, 25, 35],
  ]);
});

test("folding a span hides what is under it and moves nothing", () => {
  const spans = [span(0, null, 0, 30), span(1, 0, 0, 20), span(2, 1, 0, 20), span(3, 0, 20, 10)];
  expect(bars(spans, [1])).toEqual(bars(spans).filter(([id]) => id !== 2));
});
