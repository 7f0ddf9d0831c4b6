import { ChevronLeft, ChevronRight } from "lucide-react";
import { useMemo } from "react";
import { IconButton } from "../controls/Button";
import { Select } from "../controls/Select";
import { useRun } from "../run/store";
import { focus, isWithin, useFocus } from "../shell/focus";

/** Inside an `each` node, chooses the item whose run is shown. Items count from 0, as in errors. */
export function ItemBar() {
  const trail = useFocus((state) => state.trail);
  const spans = useRun((run) => run.spans);
  const here = trail.at(-1);
  const statuses = useMemo(() => {
    const outer = trail.slice(0, -1);
    const runs = spans.filter(
      (span) => span.kind === "graph" && span.path === trail.at(-1)?.path && isWithin(outer, span),
    );
    return new Map(runs.map(({ items, status }) => [items.at(-1) ?? 0, status]));
  }, [spans, trail]);
  if (here?.item === undefined || statuses.size === 0) return null;

  const { item } = here;
  const show = (next: number) =>
    focus({ trail: trail.with(-1, { ...here, item: next }), span: null, step: null });
  const items = [...statuses.keys()].sort((a, b) => a - b);
  const labels = items.map((one) => `Item ${one}: ${statuses.get(one)}`);
  return (
    <div className="bar items">
      <IconButton
        icon={ChevronLeft}
        label="Previous item"
        disabled={!statuses.has(item - 1)}
        onClick={() => show(item - 1)}
      />
      <Select
        label="Item"
        options={labels}
        value={labels[items.indexOf(item)]}
        onChange={(label) => show(items[labels.indexOf(label ?? "")] ?? item)}
      />
      <IconButton
        icon={ChevronRight}
        label="Next item"
        disabled={!statuses.has(item + 1)}
        onClick={() => show(item + 1)}
      />
      <span className="grow" />
      <span className="figure">{items.length} started</span>
    </div>
  );
}
