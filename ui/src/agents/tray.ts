import type { OutlineNode } from "../bindings";

/** The last of these rows stands for the rest, when there are more. */
export const MOST_ROWS = 6;
const ROW = 22;
const PADDING = 6;

/** How far a card's tools and sub-agents hang below it. */
export function attachedHeight({ attached }: OutlineNode): number {
  const rows = Math.min(attached?.parts.length ?? 0, MOST_ROWS);
  return rows === 0 ? 0 : rows * ROW + PADDING;
}
