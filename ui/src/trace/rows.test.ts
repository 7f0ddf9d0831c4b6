import { expect, test } from "vitest";
import type { Span } from "../bindings";
import { narrowed, rowsOf, unfolded } from "./rows";

const span = (id: number, parent: number | null, started_at: number, duration_ms: number) =>
  ({ id, parent, started_at, duration_ms }) as Span;
const bars = (spans: Span[], folded: number[] = []) =>
  unfolded(rowsOf(spans), new Set(folded)).map(({ span, from, to }) => [span.id, from, to]);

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

test("a filter keeps what it finds and the spans around it", () => {
  const spans = [span(0, null, 0, 30), span(1, 0, 0, 20), span(2, 1, 0, 20), span(3, 0, 20, 10)];
  const found = narrowed(rowsOf(spans), ({ id }) => id === 2);
  expect(found.map((row) => row.span.id)).toEqual([0, 1, 2]);
});
