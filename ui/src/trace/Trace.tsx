import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight, ListTree } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { Empty } from "../controls/Empty";
import { formatDuration } from "../controls/format";
import { StatusIcon } from "../controls/Status";
import { useRun } from "../run/store";
import { useFocus } from "../shell/focus";
import { revealNode } from "../shell/navigation";
import { rowsOf } from "./rows";

const ROW_HEIGHT = 24;
const INDENT = 14;

export function Trace() {
  const spans = useRun((run) => run.spans);
  const selected = useFocus((state) => state.span);
  const [folded, setFolded] = useState<ReadonlySet<number>>(new Set());
  const rows = useMemo(() => rowsOf(spans, folded), [spans, folded]);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 20,
  });
  if (rows.length === 0) {
    return (
      <Empty icon={ListTree}>
        Every graph, node, model call and tool call of a run is listed here.
      </Empty>
    );
  }

  const percent = (ms: number) => `${(100 * ms) / (rows[0]?.to || 1)}%`;
  function toggle(id: number) {
    const next = new Set(folded);
    if (!next.delete(id)) next.add(id);
    setFolded(next);
  }

  return (
    <div ref={scroller} className="scroll rows">
      <ul className="trace" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const row = rows[index];
          if (!row) return null;
          const { id, kind, name, path, status, duration_ms, implementation, items, parent } =
            row.span;
          const isItem = items.length > (spans[parent ?? -1]?.items.length ?? 0);
          const indent = row.depth * INDENT;
          return (
            <li key={id} style={{ top: start }} data-kind={kind}>
              <button
                type="button"
                className="list-row"
                aria-current={id === selected}
                onClick={() => revealNode(path, id)}
              >
                <span className="row" style={{ paddingLeft: indent + INDENT }}>
                  <StatusIcon status={status} />
                  <span className="clip">{name}</span>
                  <span className="faint small">
                    {isItem
                      ? `item ${items.at(-1)}`
                      : implementation && implementation !== name
                        ? implementation
                        : kind}
                  </span>
                </span>
                <span className="track">
                  <span
                    data-tone={kind === "model" || kind === "tool" ? kind : "data"}
                    style={{ left: percent(row.from), width: percent(row.to - row.from) }}
                  />
                </span>
                <span className="figure">
                  {duration_ms === null ? "" : formatDuration(duration_ms)}
                </span>
              </button>
              {row.parent && (
                <button
                  type="button"
                  className="fold"
                  style={{ left: indent + 4 }}
                  aria-label={`Inside ${name}`}
                  aria-expanded={!folded.has(id)}
                  onClick={() => toggle(id)}
                >
                  {folded.has(id) ? <ChevronRight /> : <ChevronDown />}
                </button>
              )}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
