import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";

type Props = {
  label: string;
  className?: string;
  count: number;
  /** Every row's height or, with `measured`, a guess at it. */
  rowHeight: number;
  measured?: boolean;
  /** A row to keep in view; -1 for none. */
  current?: number;
  /** Lets the arrow keys move `current`. */
  onMove?(index: number): void;
  /** Told the index of the last row drawn, for a list that loads as it is scrolled. */
  onReach?(index: number): void;
  children(index: number): ReactNode;
};

const MOVES: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

/** A scrolling list that draws only the rows in view. */
export function VirtualList(props: Props) {
  const { label, className, count, rowHeight, measured, current = -1, onMove, onReach } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  const rows = list.getVirtualItems();
  const last = rows.at(-1)?.index ?? 0;
  useEffect(() => {
    if (current >= 0) list.scrollToIndex(current);
  }, [list, current]);
  useEffect(() => onReach?.(last), [onReach, last]);

  function move(event: KeyboardEvent<HTMLElement>) {
    const by = MOVES[event.key];
    if (!by || !onMove || event.altKey) return;
    event.preventDefault();
    // The row that has the focus may soon be scrolled out of existence.
    event.currentTarget.focus({ preventScroll: true });
    if (current + by >= 0 && current + by < count) onMove(current + by);
  }

  return (
    <div ref={scroller} className={`scroll virtual ${className ?? ""}`}>
      <ul aria-label={label} tabIndex={-1} style={{ height: list.getTotalSize() }} onKeyDown={move}>
        {rows.map(({ index, start }) => (
          <li
            key={index}
            ref={measured ? list.measureElement : undefined}
            data-index={index}
            style={{ top: start, height: measured ? undefined : rowHeight }}
          >
            {props.children(index)}
          </li>
        ))}
      </ul>
    </div>
  );
}
