import { ChevronDown, ChevronRight, Recycle, RotateCw } from "lucide-react";
import type { Span } from "../bindings";
import { formatDuration } from "../controls/format";
import { StatusIcon } from "../controls/Status";
import { formatCost, formatCount } from "../runs/format";
import type { Row } from "./rows";

const INDENT = 14;

type Props = {
  row: Row;
  around: Span | undefined;
  /** The length of the whole trace, in milliseconds. */
  total: number;
  selected: boolean;
  dimmed: boolean;
  folded: boolean;
  onFold(): void;
  onSelect(): void;
};

function sortOf({ items, implementation, name, kind }: Span, around: Span | undefined) {
  if (items.length > (around?.items.length ?? 0)) return `item ${items.at(-1)}`;
  return implementation && implementation !== name ? implementation : kind;
}

export function SpanRow({ row, around, total, selected, dimmed, folded, onFold, onSelect }: Props) {
  const { span, from, to } = row;
  const { kind, name, status, duration_ms, first_token_ms, usage, cost, retries } = span;
  const percent = (ms: number) => `${(100 * ms) / total}%`;
  const indent = row.depth * INDENT;
  const tone = kind === "model" || kind === "tool" ? kind : "data";
  return (
    <div data-kind={kind} data-dimmed={dimmed} data-inherited={span.inherited}>
      <button type="button" className="list-row" aria-current={selected} onClick={onSelect}>
        <span className="row" style={{ paddingLeft: indent + INDENT }}>
          <StatusIcon status={status} />
          <span className="clip">{name}</span>
          <span className="faint small clip">{sortOf(span, around)}</span>
          {span.reused && <Recycle className="faint" role="img" aria-label="A recorded result" />}
          {retries.length > 0 && (
            <span
              className="badge"
              data-tone="warning"
              title="Attempts that failed before the last"
            >
              <RotateCw />
              {retries.length}
            </span>
          )}
        </span>
        <span
          className="track"
          data-tone={status === "failed" || status === "handled" ? status : tone}
        >
          <span style={{ left: percent(from), width: percent(to - from) }}>
            {first_token_ms !== null && (
              <span
                title={`First token after ${formatDuration(first_token_ms)}`}
                style={{ width: `${Math.min(100, (100 * first_token_ms) / (to - from || 1))}%` }}
              />
            )}
          </span>
        </span>
        <span className="figure">
          {usage && `${formatCount(usage.input_tokens + usage.output_tokens)} tok`}
          {cost !== null && ` · ${formatCost(cost)}`}
        </span>
        <span className="figure">{duration_ms !== null && formatDuration(duration_ms)}</span>
      </button>
      {row.parent && (
        <button
          type="button"
          className="fold"
          style={{ left: indent + 4 }}
          aria-label={`Inside ${name}`}
          aria-expanded={!folded}
          onClick={onFold}
        >
          {folded ? <ChevronRight /> : <ChevronDown />}
        </button>
      )}
    </div>
  );
}
